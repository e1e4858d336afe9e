// Files that have no columns of their own: text gives a row for each line, and any other a row for the file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands/listing.h"
#include "commands/load/column_names.h"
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
    std::vector<std::string> columns;
    for (const Field& field : columns_) {
      const Field* column = FindByKey(destination.columns, field.name);
      if (column == nullptr) throw UnknownColumn(field.name).At(files_.front().name);
      columns.push_back(column->name);
    }
    std::vector<Rows> all;
    std::vector<const SourceFile*> files;
    for (const SourceFile& file : files_) {
      files.push_back(&file);
      const bool is_text = format_ == FileFormat::kText;
      if (&file != &files_.back() && (is_text || files.size() < kMaxListedFiles)) continue;
      all.push_back(is_text ? Lines(files, columns, destination) : Whole(files, columns, destination));
      files.clear();
    }
    return all;
  }

 private:
  Rows Lines(const std::vector<const SourceFile*>& files, std::vector<std::string> columns,
             const Destination& destination) const {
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
            .columns = std::move(columns),
            .source = OneOf(files),
            .rewritten = lines.File()};
  }

  Rows Whole(const std::vector<const SourceFile*>& files, std::vector<std::string> columns,
             const Destination& destination) {
    const bool has_content = format_ == FileFormat::kBinary;
    std::vector<std::string> facts;
    std::vector<std::string> paths;
    for (const SourceFile* file : files) {
      if (has_content && file->size_bytes > kMaxContentBytes) {
        throw Error(ErrorCode::kLimit,
                    {.what = fmt::format("a file in a row may have at most {} MB", kMaxContentBytes >> 20),
                     .where = file->name,
                     .next = "list such files without their content, in the format 'files'"});
      }
      facts.push_back(fmt::format("{{origin: {}, modified: {}::BIGINT, bytes: {}::BIGINT}}",
                                  sql::QuoteString(file->Origin()), file->modified_ms * 1000,
                                  file->size_bytes));
      if (has_content) paths.push_back(PathLiteral(PathOf(*file)));
    }
    // A join could choose to hold the contents in its hash table.
    const std::string from = has_content ? fmt::format("read_blob([{}])", fmt::join(paths, ", "))
                                         : fmt::format("range({}) AS files({})", files.size(), kFileIndex);
    const char* content = has_content ? ", content" : "";
    const std::string query = fmt::format(
        "SELECT file.origin, make_timestamptz(file.modified), file.bytes{0}{1} "
        "FROM (SELECT [{2}][{3}::BIGINT + 1] AS file, {3} AS place{0} FROM {4})",
        content, destination.numbers_files ? ", place" : "", fmt::join(facts, ", "), kFileIndex, from);
    return RowsOf(files, query, std::move(columns), destination.numbers_files);
  }

  std::string PathOf(const SourceFile& file) {
    if (EngineCanName(file)) return file.path;
    ByteInput input = file.Open(cancellation_);
    return copies_.emplace_back(CopyOf(input))->Finish();
  }

  const Cancellation& cancellation_;
  const Options& options_;
  const std::vector<SourceFile> files_;
  const FileFormat format_ = files_.front().format;
  const std::vector<Field> columns_ = ColumnsOf(format_);
  std::vector<std::shared_ptr<ScratchFile>> copies_;  // Of files that the engine cannot name.
};

}  // namespace

std::unique_ptr<Reader> MakeUnstructuredReader(const Cancellation& cancellation,
                                               std::vector<SourceFile> files, const Options& options) {
  return std::make_unique<UnstructuredReader>(cancellation, std::move(files), options);
}

}  // namespace lochan::commands::load
