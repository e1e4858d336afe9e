#include "commands/folders/text_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

#include "commands/folders/text_values.h"
#include "commands/load/column_names.h"
#include "commands/load/csv_layout.h"
#include "commands/load/csv_records.h"
#include "commands/load/json_records.h"
#include "commands/load/reader.h"
#include "commands/load/shape.h"
#include "commands/table_write.h"

namespace lochan::commands {
namespace {

using datafile::ColumnValues;
using datafile::FileColumn;
using Wanted = std::vector<std::size_t>;

constexpr std::size_t kPartRows = 16'384;
constexpr std::size_t kPartBytes = 4 << 20;

std::vector<FileColumn> AsFileColumns(const std::vector<Field>& fields) {
  std::vector<FileColumn> columns;
  columns.reserve(fields.size());
  for (const Field& field : fields) {
    columns.push_back(
        {.name = field.name, .type = field.type, .children = AsFileColumns(field.type.children)});
    columns.back().type.children.clear();
  }
  return columns;
}

// Rows that were split off, and are not yet converted.
struct TextRows {
  std::vector<std::int64_t> lines;
  // For each row, the wanted fields of CSV, or one object of JSON.
  std::vector<std::optional<std::string>> texts;
  std::size_t bytes = 0;
};

class TextPart final : public datafile::FilePart {
 public:
  TextPart(const TextSource& source, const std::vector<load::Readings>& readings, const Wanted& wanted,
           TextRows rows)
      : source_(source), rows_(std::move(rows)), converter_(source.options.spelling, source.origin) {
    for (const std::size_t place : wanted) {
      columns_.push_back(source.columns[place]);
      readings_.push_back(readings[place]);
    }
  }

  std::int64_t RowCount() const override { return std::ssize(rows_.lines); }

  std::size_t Read(std::size_t max_rows, std::vector<ColumnValues>& values) override {
    const std::size_t count = std::min(max_rows, rows_.lines.size() - next_);
    for (const std::size_t end = next_ + count; next_ < end; ++next_) {
      try {
        AppendRow(values);
      } catch (const Error& error) {
        // A load's advice is of no use here.
        throw Error(error.Code(),
                    {.what = error.Text().what,
                     .where = source_.file.At(rows_.lines[next_]),
                     .next = "correct the file, or give the columns and OPTIONS with CREATE TABLE ... "
                             "LOCATION"});
      }
    }
    return count;
  }

 private:
  void AppendRow(std::vector<ColumnValues>& values) {
    if (source_.file.format == load::FileFormat::kJson)
      return converter_.AppendObject(rows_.texts[next_].value(), columns_, values);
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (const std::optional<std::string>& text = rows_.texts[(next_ * columns_.size()) + i]) {
        converter_.Append(*text, columns_[i], readings_[i], values[i]);
      } else {
        TextValues::AppendNull(columns_[i].type, values[i]);
      }
    }
  }

  const TextSource& source_;
  std::vector<Field> columns_;
  std::vector<load::Readings> readings_;
  TextRows rows_;
  TextValues converter_;
  std::size_t next_ = 0;
};

class TextDecoder : public datafile::FileDecoder {
 public:
  explicit TextDecoder(TextSource source)
      : readings_(source.columns.size()),
        source_(std::move(source)),
        columns_(AsFileColumns(source_.columns)) {}

  const std::vector<FileColumn>& Columns() const final { return columns_; }
  datafile::LegacyCalendar Calendar() const final { return {}; }
  datafile::FileSummary Summarize() final { throw std::logic_error("a text file has no summary"); }

  std::unique_ptr<datafile::FilePart> NextPart(const Wanted& wanted) final {
    TextRows rows;
    while (!at_end_ && rows.lines.size() < kPartRows && rows.bytes < kPartBytes)
      at_end_ = !SplitRow(wanted, rows);
    return rows.lines.empty() ? nullptr
                              : std::make_unique<TextPart>(source_, readings_, wanted, std::move(rows));
  }

 protected:
  const TextSource& Source() const { return source_; }
  // The engine stops a query between parts.
  const Cancellation& Never() const { return never_; }

  std::vector<load::Readings>
      readings_;  // Of CSV: for each column, the ways to spell that the file leaves open.

 private:
  // False at the end.
  virtual bool SplitRow(const Wanted& wanted, TextRows& rows) = 0;

  const TextSource source_;
  const std::vector<FileColumn> columns_;
  const Cancellation never_{};
  bool at_end_ = false;
};

class CsvDecoder final : public TextDecoder {
 public:
  explicit CsvDecoder(TextSource source)
      : TextDecoder(std::move(source)),
        sample_(load::SampleCsv(Never(), Source().file, Source().options, Source().columns)),
        records_(Source().file, Source().options, layout_.delimiter, Never()),
        places_(Source().columns.size()) {
    records_.SkipLines(layout_.skipped_lines);
    if (layout_.has_header) records_.Next();
    if (Source().is_in_partition) records_.KeepEmptyRows();
    for (std::size_t i = 0; i < layout_.names.size(); ++i) {
      const Field* column = load::FindByKey(Source().columns, layout_.names[i]);
      if (column == nullptr) continue;
      places_[column - Source().columns.data()] = i;
      readings_[column - Source().columns.data()] = sample_.readings[i];
    }
    if (layout_.names.empty() || std::ranges::any_of(places_, &std::optional<std::size_t>::has_value)) return;
    throw Error(
        ErrorCode::kInvalid,
        {.what = "the header names none of the table's columns",
         .where = Source().file.At(layout_.skipped_lines + 1),
         .next = "for files with no header, use CREATE TABLE ... LOCATION with OPTIONS (header 'false')"});
  }

 private:
  bool SplitRow(const Wanted& wanted, TextRows& rows) override {
    const std::size_t width = layout_.names.size();
    do {
      if (!records_.Next()) return false;
    } while (records_.Size() < width && records_.Extent() == 0);
    if (records_.Size() < width || records_.Extent() > width) {
      throw Error(
          ErrorCode::kBadValue,
          {.what = fmt::format("the row has {}, not {}",
                               Counted(static_cast<std::int64_t>(records_.Size()), "field"), width),
           .where = Source().file.At(records_.Line()),
           .next = fmt::format("correct the row, quoting any value with {:?} in it", layout_.delimiter)});
    }
    for (const std::size_t column : wanted) rows.texts.emplace_back(TextOf(column));
    rows.lines.push_back(records_.Line());
    rows.bytes += records_.Bytes();
    return true;
  }

  // Nullopt for NULL. Only "" is the empty string, unless there are no quotes and NULL has its own text.
  std::optional<std::string_view> TextOf(std::size_t column) const {
    const std::optional<std::size_t> field = places_[column];
    if (!field) return std::nullopt;
    const bool is_quoted = records_.IsQuoted(*field);
    const std::string_view text =
        layout_.padded && !is_quoted ? load::Trim(records_.Text(*field)) : records_.Text(*field);
    const load::Options& options = Source().options;
    const bool is_literal = !options.quote && !options.null_value.empty() &&
                            Source().columns[column].type.kind == TypeKind::kString;
    const bool is_null = text.empty() ? !is_quoted && !is_literal : text == options.null_value;
    return is_null ? std::nullopt : std::optional(text);
  }

  const load::CsvSample sample_;
  const load::CsvLayout& layout_ = sample_.layout;
  load::CsvRecords records_;
  std::vector<std::optional<std::size_t>> places_;  // For each column, its field.
};

class JsonDecoder final : public TextDecoder {
 public:
  explicit JsonDecoder(TextSource source)
      : TextDecoder(std::move(source)), records_(Source().file, Source().options, Never()) {}

 private:
  bool SplitRow(const Wanted& /*wanted*/, TextRows& rows) override {
    std::string object;
    if (!records_.Next(object)) return false;
    rows.bytes += object.size();
    rows.texts.emplace_back(std::move(object));
    rows.lines.push_back(records_.Line());
    return true;
  }

  load::JsonRecords records_;
};

}  // namespace

std::unique_ptr<datafile::FileDecoder> OpenTextDecoder(TextSource source) {
  if (source.file.format == load::FileFormat::kJson) return std::make_unique<JsonDecoder>(std::move(source));
  return std::make_unique<CsvDecoder>(std::move(source));
}

}  // namespace lochan::commands
