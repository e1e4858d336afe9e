// Files that have no columns of their own: text gives a row for each line, and any other a row for the file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands/listing.h"
#include "commands/load/reader.h"
#include "commands/load/text_input.h"

namespace lochan::commands::load {
namespace {

constexpr std::int64_t kMaxContentBytes = std::int64_t{256} << 20;

// Under Spark's names.
std::vector<Field> ColumnsOf(FileFormat format) {
  using enum TypeKind;
  if (format == FileFormat::kText) return {Column("value", kString)};
  std::vector<Field> columns = {Column("path", kString), Column("modificationTime", kTimestampTz),
                                Column("length", kLong)};
  if (format == FileFormat::kBinary) columns.push_back(Column("content", kBinary));
  return columns;
}

class UnstructuredReader final : public Reader {
 public:
  UnstructuredReader(const Cancellation& cancellation, std::vector<SourceFile> files, const Options& options)
      : cancellation_(cancellation), options_(options), files_(std::move(files)) {}

  void Survey(Care /*care*/, Shape& row) override {
    for (const Field& field : columns_) row.FieldNamed(field.name)->given_type = field.type;
  }

  bool Lacks(std::size_t /*file*/, std::string_view /*column*/) const override { return false; }

  std::vector<Rows> Read(Care /*care*/, const Destination& destination) override {
    std::vector<const SourceFile*> files;
    files.reserve(files_.size());
    for (const SourceFile& file : files_) files.push_back(&file);
    Rows rows = format_ == FileFormat::kText ? Lines(destination) : Whole(files, destination);
    rows.source = OneOf(files);
    for (const Field& field : columns_) {
      const Field* column = FindByKey(destination.columns, field.name);
      if (column == nullptr) throw UnknownColumn(field.name).At(rows.source);
      rows.columns.push_back(column->name);
    }
    return {std::move(rows)};
  }

 private:
  Rows Lines(const Destination& destination) const {
    ScratchRows lines;
    for (const SourceFile& file : files_) {
      TextInput input(file, options_.encoding, cancellation_);
      for (std::string line; input.TakeLine(line);) {
        lines.Add(line);
        if (destination.numbers_files) lines.Add(std::to_string(file.number));
        lines.EndRow();
      }
    }
    return {.query = destination.numbers_files ? "SELECT c0, c1::BIGINT FROM " + lines.Scan(2)
                                               : "FROM " + lines.Scan(1),
            .rewritten = lines.File()};
  }

  Rows Whole(const std::vector<const SourceFile*>& files, const Destination& destination) const {
    const bool has_content = format_ == FileFormat::kBinary;
    std::vector<std::string> facts;
    for (const SourceFile* file : files) {
      if (has_content && file->size_bytes > kMaxContentBytes) {
        throw Error(ErrorCode::kLimit,
                    {.what = fmt::format("a file in a row may have at most {} MB", kMaxContentBytes >> 20),
                     .where = file->name,
                     .next = "list such files without their content, in the format 'files'"});
      }
      facts.push_back(fmt::format(
          "{{origin: {}, modified: {}::BIGINT, bytes: {}::BIGINT, number: {}::BIGINT}}",
          sql::QuoteString(file->Origin()), file->modified_ms * 1000, file->size_bytes, file->number));
    }
    // A join could choose to hold the contents in its hash table.
    const std::string rows =
        has_content
            ? fmt::format("SELECT content, [{}][list_position({}, filename)] AS file FROM read_blob({})",
                          fmt::join(facts, ", "), PathStrings(files), PathList(files))
            : fmt::format("SELECT unnest([{}]) AS file", fmt::join(facts, ", "));
    return {.query = fmt::format(
                "SELECT file.origin, make_timestamptz(file.modified), file.bytes{}{} FROM ({})",
                has_content ? ", content" : "", destination.numbers_files ? ", file.number" : "", rows)};
  }

  const Cancellation& cancellation_;
  const Options& options_;
  const std::vector<SourceFile> files_;
  const FileFormat format_ = files_.front().format;
  const std::vector<Field> columns_ = ColumnsOf(format_);
};

}  // namespace

std::unique_ptr<Reader> MakeUnstructuredReader(const Cancellation& cancellation,
                                               std::vector<SourceFile> files, const Options& options) {
  return std::make_unique<UnstructuredReader>(cancellation, std::move(files), options);
}

}  // namespace lochan::commands::load
