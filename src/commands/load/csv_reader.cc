#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "commands/load/csv_layout.h"
#include "commands/load/csv_records.h"
#include "commands/load/reader.h"
#include "commands/load/sheet_records.h"
#include "commands/table_write.h"
#include "engine/row_writer.h"

namespace lochan::commands::load {
namespace {

// A sample has this much of the files together, but no less than the second figure of each.
constexpr std::size_t kSampleBytes = 1 << 20;
constexpr std::size_t kMinSampleBytes = 8 << 10;
constexpr std::size_t kQuerySampleBytes = 64 << 10;
// The engine's default.
constexpr std::size_t kMaxLineBytes = 2'000'000;

struct CsvFile {
  SourceFile source;
  CsvLayout layout = {};
  std::vector<Profile> profiles = {};  // One for each of the layout's names.
  bool whole = false;                  // The survey reached the end.
  bool tidy = true;
  bool quoted_empties = false;                  // Some field is "".
  std::optional<std::int64_t> total_line = {};  // That of the last row, if it looks like a sum of the others.
  std::string_view compression = {};
  std::string_view line_end = {};
  std::vector<std::string> warnings = {};  // Of the survey.

  // A column with neither name nor values is a spreadsheet's margin.
  bool IsMargin(std::size_t i) const {
    return whole && layout.has_header && profiles[i].Empty() && layout.names[i] == UnnamedColumn(i);
  }
};

// Where one field of a file goes.
struct Binding {
  const Field* column = nullptr;  // Null for a margin.
  Origin origin = Origin::kUser;
  Readings readings = 0;
};

// A column that was made for three places or more may well get 1.500, and mean one and a half.
bool HoldsThreePlaces(const Type& type) { return type.scale >= 3 || type.IsFloatingPoint(); }

// When the `text` of a value is sure to mean `value`, its cast. Casts take much more: they round 1.5 to 2,
// drop the zeros of 007, and drop a date's time of day.
std::string ExactnessTest(const Type& type, const std::string& text, const std::string& value) {
  using enum TypeKind;
  const auto matches = [&](std::string_view zone) {
    return fmt::format(
        R"(regexp_full_match({}, '\d{{4}}-\d\d-\d\d(?:[ T][012]\d:\d\d:\d\d(?:\.\d{{1,6}})?{})?'))", text,
        zone);
  };
  switch (type.kind) {
    case kBoolean: return fmt::format("strlen({}) >= 4", text);
    case kByte:
    case kShort:
    case kInt:
    case kLong: return fmt::format("{}::VARCHAR = {}", value, text);
    case kDecimal: return fmt::format("starts_with({}::VARCHAR, {})", value, text);
    case kFloat:
    case kDouble:
      return fmt::format(
          "(NOT starts_with({0}, '0') OR {1} < 1) AND "
          "(abs({1}) < 9e15 OR strlen({0}) < 16 OR {0} ILIKE '%e%')",
          text, value);
    case kDate: return fmt::format("{} LIKE '____-__-__'", text);
    case kTimestamp: return matches("");
    case kTimestampTz: return matches(R"((?:Z|[+-]\d\d(?::?\d\d)?)?)");
    default: return "false";
  }
}

std::string Cast(const std::string& text, const Type& type) {
  std::string cast = fmt::format("{}::{}", text, engine::EngineTypeName(type));
  if (type.kind == TypeKind::kVariant) return fmt::format("coalesce(try_parse_json({}), {})", text, cast);
  if (type.kind != TypeKind::kDecimal || type.precision <= 18 || type.scale >= 18) return cast;
  // The engine is a hundred times slower to read a wide decimal than to widen a narrow one.
  return fmt::format("CASE WHEN strlen({0}) <= {1} THEN {0}::DECIMAL(18, {2})::{3} ELSE {4} END", text,
                     18 - type.scale, type.scale, engine::EngineTypeName(type), cast);
}

// With room for the places and the times of day that a cast to `type` drops.
Type Finer(Type type) {
  using enum TypeKind;
  for (Field& child : type.children) child.type = Finer(child.type);
  switch (type.kind) {
    case kByte:
    case kShort:
    case kInt:
    case kLong: return {.kind = kDecimal, .precision = 38, .scale = 19};
    case kDecimal: return {.kind = kDecimal, .precision = 38, .scale = 38 - type.precision + type.scale};
    case kDate: return {.kind = kTimestamp};
    default: return type;
  }
}

// The `text` of a nested value, or a failure if its cast would round or cut a part of it.
std::string CheckedNested(const std::string& text, const Field& column) {
  const std::string why =
      fmt::format("' does not fit column {}, which is {}", DisplayName(column.name), TypeName(column.type));
  return fmt::format(
      "CASE WHEN TRY_CAST(TRY_CAST({0} AS {1}) AS {2}) IS NOT DISTINCT FROM TRY_CAST({0} AS {2}) "
      "THEN {0} ELSE error('''' || left({0}, 80) || {3}) END",
      text, engine::EngineTypeName(column.type), engine::EngineTypeName(Finer(column.type)),
      sql::QuoteString(why));
}

// The arguments of read_csv after the paths, for `count` columns of text called c0, c1 and so on.
std::string ReadArguments(std::size_t count) {
  std::vector<std::string> columns;
  columns.reserve(count);
  for (std::size_t i = 0; i < count; ++i) columns.push_back(fmt::format("c{}: 'VARCHAR'", i));
  return fmt::format(
      ", auto_detect = false, hive_partitioning = false, allow_quoted_nulls = false, columns = {{{}}}",
      fmt::join(columns, ", "));
}

// The `likely` readings of a comma-delimited file, for a column with an unquoted point. That is a decimal
// point, unless other columns show decimal commas, which leaves it open.
Readings WithDecimalPoint(Readings likely) {
  const bool commas = (likely & kNumberReadings) == kDecimalComma;
  return (likely & kDateReadings) | (commas ? kNumberReadings : kDecimalPoint);
}

bool IsTotal(const Records& records) {
  std::size_t first = 0;
  while (first + 1 < records.Size() && records.Text(first).empty()) ++first;
  const std::string_view label = records.Text(first);
  return EqualsIgnoreCase(label, "total") || EqualsIgnoreCase(label, "grand total");
}

void AppendQuoted(std::string_view text, std::string& out) {
  out += '"';
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;
       text.remove_prefix(quote + 1)) {
    out.append(text.substr(0, quote + 1)) += '"';
  }
  out.append(text) += '"';
}

class CsvReader final : public Reader {
 public:
  CsvReader(const Cancellation& cancellation, std::vector<SourceFile> files, const Options& options,
            const std::vector<Field>& existing)
      : cancellation_(cancellation), options_(options), existing_(existing) {
    for (SourceFile& file : files) files_.push_back({.source = std::move(file)});
    ParallelFor(files_.size(), [&](std::size_t i) {
      files_[i].layout = FindLayout(files_[i].source, options, existing, cancellation_);
    });
  }

  void Survey(Care care, Shape& row) override {
    const std::size_t sample_bytes = std::max(kSampleBytes / files_.size(), kMinSampleBytes);
    ParallelFor(files_.size(), [&](std::size_t i) {
      // A sheet is never tidy, so no query would check what its sample missed.
      const bool sample = care == Care::kSample && !files_[i].source.IsSheet();
      if (!files_[i].whole) SurveyFile(files_[i], sample ? sample_bytes : SIZE_MAX);
    });
    for (const CsvFile& file : files_) {
      for (std::size_t i = 0; i < file.profiles.size(); ++i) {
        Shape* column = file.IsMargin(i) ? nullptr : row.FieldNamed(file.layout.names[i]);
        if (column != nullptr) column->scalars.Merge(file.profiles[i]);
      }
    }
  }

  bool Lacks(std::size_t file, std::string_view column) const override {
    const std::vector<std::string>& names = files_[file].layout.names;
    return !names.empty() && std::ranges::count(names, ColumnKey(column), ColumnKey) == 0;
  }

  std::vector<Rows> Read(Care care, const Destination& destination) override {
    RowsBuilder tidy;
    // By the columns that they leave to their defaults.
    std::map<std::set<FieldId>, std::vector<const CsvFile*>> untidy;
    for (const CsvFile& file : files_) {
      if (file.layout.names.empty()) continue;
      const std::vector<Binding> bindings = Bind(file, destination);
      if (care != Care::kRewrite && IsTidy(file, bindings)) {
        AddTidy(file, bindings, tidy);
      } else {
        untidy[LeftToDefaults(bindings, destination)].push_back(&file);
      }
    }
    std::vector<Rows> rows = tidy.Finish();
    for (const auto& [defaulted, files] : untidy) {
      std::vector<Field> columns;
      for (const Field& column : destination.columns) {
        if (!defaulted.contains(column.id)) columns.push_back(column);
      }
      rows.push_back(Rewrite(files, {columns, destination.origins}));
    }
    return rows;
  }

  std::vector<std::string> Warnings() const override {
    std::vector<std::string> warnings;
    for (const CsvFile& file : files_) {
      warnings.insert(warnings.end(), file.layout.warnings.begin(), file.layout.warnings.end());
      warnings.insert(warnings.end(), file.warnings.begin(), file.warnings.end());
      if (file.whole && file.total_line) {
        warnings.push_back(file.source.At(*file.total_line) +
                           ": the last row looks like a total, and was loaded");
      }
      if (file.layout.names.empty()) warnings.push_back(file.source.name + " is empty");
    }
    return warnings;
  }

  // Of its first file.
  CsvSample Sample() {
    CsvFile& file = files_.front();
    SurveyFile(file, kQuerySampleBytes);
    CsvSample sample{file.layout};
    for (std::size_t i = 0; i < file.profiles.size(); ++i) {
      const Field* column = FindByKey(existing_, file.layout.names[i]);
      sample.readings.push_back(column == nullptr ? 0 : ReadingsOf(file, i, column->type, Origin::kUser));
    }
    return sample;
  }

 private:
  std::unique_ptr<Records> OpenRows(const CsvFile& file) const {
    std::unique_ptr<Records> records =
        file.source.IsSheet()
            ? OpenSheet(file.source, file.layout.names.size(), cancellation_)
            : std::make_unique<CsvRecords>(file.source, options_, file.layout.delimiter, cancellation_);
    records->SkipLines(file.layout.skipped_lines);
    if (file.layout.has_header) records->Next();
    return records;
  }

  bool NextRow(Records& records, const CsvFile& file) const {
    const std::vector<std::string>& names = file.layout.names;
    do {
      if (!records.Next()) return false;
    } while (records.Extent() == 0 && names.size() > 1);
    if (records.Size() >= names.size() && records.Extent() <= names.size()) return true;
    const std::string detail = records.Size() < names.size()
                                   ? "column " + DisplayName(names[records.Size()]) + " is missing after " +
                                         Quoted(records.Text(records.Size() - 1))
                                   : Quoted(records.Text(records.Extent() - 1)) + " has no column";
    throw Error(
        ErrorCode::kBadValue,
        {.what =
             fmt::format("the row has {}, not {}: {}",
                         Counted(static_cast<std::int64_t>(records.Size()), "field"), names.size(), detail),
         .where = file.source.At(records.Line()),
         .next = file.source.IsSheet()
                     ? "name that column in the header, or clear the cell; to pass over titles, give skipRows"
                     : fmt::format("correct the row, quoting any value with {:?} in it, or give --delimiter",
                                   file.layout.delimiter)});
  }

  // Nullopt for NULL. Only "" is the empty string.
  std::optional<std::string_view> Value(const Records& records, std::size_t i, const CsvFile& file) const {
    const std::string_view text =
        file.layout.padded && !records.IsQuoted(i) ? Trim(records.Text(i)) : records.Text(i);
    const bool null = text.empty() ? !records.IsQuoted(i) : text == options_.null_value;
    return null ? std::nullopt : std::optional(text);
  }

  void AddToProfile(std::string_view text, const Records& records, std::size_t i, CsvFile& file) const {
    if (records.Real(i) && !text.empty()) return file.profiles[i].AddReal(text);
    if (records.IsDeclaredText(i) && !Trim(text).empty())
      return file.profiles[i].AddString(Trim(text), options_.spelling, file.source, records.Line(i));
    file.profiles[i].Add(text, options_.spelling, file.source, records.Line(i));
  }

  void SurveyFile(CsvFile& file, std::size_t max_bytes) const {
    file.profiles.assign(file.layout.names.size(), {});
    if (file.profiles.empty()) return;
    const std::unique_ptr<Records> opened = OpenRows(file);
    Records& records = *opened;
    file.tidy = !file.layout.padded && file.layout.skipped_lines == 0;
    // A sample goes on until each new column has shown a value.
    std::vector<const Profile*> awaited;
    for (std::size_t i = 0; i < file.profiles.size(); ++i) {
      if (FindByKey(existing_, file.layout.names[i]) == nullptr) awaited.push_back(&file.profiles[i]);
    }
    // A file of one column shows no delimiter.
    const bool by_commas = file.layout.delimiter == ',' && (file.profiles.size() > 1 || options_.delimiter);
    std::vector<bool> bare_points(file.profiles.size());
    for (std::size_t bytes = 0; bytes < max_bytes || std::ranges::any_of(awaited, &Profile::Empty);
         bytes += records.Bytes()) {
      file.whole = !NextRow(records, file);
      if (file.whole) break;
      file.tidy &= records.Size() == file.profiles.size();
      file.total_line = IsTotal(records) ? std::optional(records.Line()) : std::nullopt;
      for (std::size_t i = 0; i < file.profiles.size(); ++i) {
        const std::string_view text = Value(records, i, file).value_or("");
        AddToProfile(text, records, i, file);
        file.quoted_empties |= text.empty() && records.IsQuoted(i);
        if (by_commas && !records.IsQuoted(i) && text.find('.') != std::string_view::npos)
          bare_points[i] = true;
      }
    }
    file.tidy &= records.Tidy();
    file.compression = records.Compression();
    file.line_end = records.LineEnd();
    file.warnings = records.Warnings();

    // One file has one way to write things, so a column that shows which settles it for the others.
    Readings likely = kNumberReadings | kDateReadings;
    for (const Profile& profile : file.profiles) likely &= profile.OpenReadings();
    for (std::size_t i = 0; i < file.profiles.size(); ++i) {
      file.profiles[i].Prefer(bare_points[i] ? WithDecimalPoint(likely) : likely);
    }
  }

  Readings ReadingsOf(const CsvFile& file, std::size_t field, const Type& type, Origin origin) const {
    const Profile& profile = file.profiles[field];
    const Readings open = profile.OpenReadings() & options_.spelling.readings;
    // Semicolons hint at a decimal comma.
    const bool has_points = HoldsThreePlaces(type) && origin != Origin::kThisLoad &&
                            file.layout.delimiter != ';' && profile.CastsTo(type, kDecimalPoint) &&
                            (open & kDecimalPoint) != 0;
    return has_points ? open & ~kDecimalComma : open;
  }

  std::vector<Binding> Bind(const CsvFile& file, const Destination& destination) const {
    std::vector<Binding> bindings(file.profiles.size());
    const std::string header = file.source.At(file.layout.skipped_lines + 1);
    for (std::size_t i = 0; i < bindings.size(); ++i) {
      if (file.IsMargin(i)) continue;
      const Field* column = FindByKey(destination.columns, file.layout.names[i]);
      if (column == nullptr) throw UnknownColumn(file.layout.names[i]).At(header);
      const Origin origin = destination.origins.at(column->name);
      bindings[i] = {column, origin, ReadingsOf(file, i, column->type, origin)};
    }
    for (const Field& column : destination.columns) {
      if (column.required && !column.write_default &&
          std::ranges::count(bindings, &column, &Binding::column) == 0) {
        throw MissingValue(column.name).At(header);
      }
    }
    return bindings;
  }

  static std::set<FieldId> LeftToDefaults(const std::vector<Binding>& bindings,
                                          const Destination& destination) {
    std::set<FieldId> ids;
    for (const Field& column : destination.columns) {
      if (column.write_default && std::ranges::count(bindings, &column, &Binding::column) == 0)
        ids.insert(column.id);
    }
    return ids;
  }

  bool IsTidy(const CsvFile& file, const std::vector<Binding>& bindings) const {
    // The engine takes a blank line for a row if there is only one column.
    if (!file.tidy || bindings.size() == 1 || !options_.spelling.date_formats.empty()) return false;
    for (std::size_t i = 0; i < bindings.size(); ++i) {
      const Field* column = bindings[i].column;
      if (column == nullptr || !file.profiles[i].CastsTo(column->type, bindings[i].readings)) return false;
      // Rows past the sample could hold the first 1.500.
      if (HoldsThreePlaces(column->type) && !file.whole && (bindings[i].readings & kDecimalComma) != 0)
        return false;
      if (column->type.kind == TypeKind::kDecimal && (bindings[i].readings & kDecimalPoint) == 0)
        return false;
    }
    return true;
  }

  // The engine takes no quoted field for NULL. A "" past the sample fails its cast, and the next survey sees
  // it.
  std::string WithQuotedNulls(std::string text, const Type& type, const CsvFile& file) const {
    if (file.quoted_empties && type.kind != TypeKind::kString) text = fmt::format("nullif({}, '')", text);
    if (options_.null_value.empty()) return text;
    return fmt::format("nullif({}, {})", text, sql::QuoteString(options_.null_value));
  }

  void AddTidy(const CsvFile& file, const std::vector<Binding>& bindings, RowsBuilder& rows) const {
    std::vector<std::string> columns;
    std::vector<std::string> texts;
    std::vector<std::string> fields;
    std::vector<std::string> casts;
    std::vector<std::string> values;
    for (const Binding& binding : bindings) {
      const Type& type = binding.column->type;
      const std::string text = fmt::format("c{}", texts.size());
      const std::string value = fmt::format("v{}", texts.size());
      columns.push_back(binding.column->name);
      texts.push_back(text);
      fields.push_back(WithQuotedNulls(text, type, file) + " AS " + text);
      casts.push_back(Cast(text, type) + " AS " + value);
      values.push_back(file.whole || type.kind == TypeKind::kString
                           ? value
                           : fmt::format("CASE WHEN {} OR {} IS NULL THEN {} ELSE error('untidy value') END",
                                         ExactnessTest(type, text, value), text, value));
    }
    values.front() = fmt::format(
        "CASE WHEN c0 >= '!' OR trim(concat({}), ' \t') <> '' THEN {} ELSE error('blank row') END",
        fmt::join(texts, ", "), values.front());
    const std::string quote = sql::QuoteString(options_.quote ? std::string{*options_.quote} : "");
    rows.Add(file.source,
             fmt::format("SELECT {} FROM (SELECT *, {} FROM (SELECT {} FROM read_csv(",
                         fmt::join(values, ", "), fmt::join(casts, ", "), fmt::join(fields, ", ")),
             fmt::format("{}, header = {}, delim = {}, quote = {}, escape = {}, nullstr = ['', {}], new_line "
                         "= '{}', compression = '{}')))",
                         ReadArguments(texts.size()), file.layout.has_header,
                         sql::QuoteString(std::string{file.layout.delimiter}), quote, quote,
                         sql::QuoteString(options_.null_value), file.line_end == "\r\n" ? "\\r\\n" : "\\n",
                         file.compression),
             std::move(columns));
  }

  // One temporary file for them all, with the table's columns.
  Rows Rewrite(const std::vector<const CsvFile*>& files, const Destination& destination) const {
    Rows rows = {.source = files.size() == 1 ? files.front()->source.name : "one of the files",
                 .rewritten = std::make_shared<ScratchFile>()};
    std::size_t longest = kMaxLineBytes;
    for (const CsvFile* file : files)
      longest = std::max(longest, RewriteFile(*file, destination, *rows.rewritten));
    std::vector<std::string> values;
    for (const Field& column : destination.columns) {
      const std::string text = fmt::format("c{}", values.size());
      const TypeKind kind = column.type.kind;
      values.push_back(kind == TypeKind::kDecimal || kind == TypeKind::kVariant ? Cast(text, column.type)
                       : column.type.IsNested()                                 ? CheckedNested(text, column)
                                                                                : text);
      rows.columns.push_back(column.name);
    }
    rows.query = fmt::format(
        R"(SELECT {} FROM read_csv({}{}, header = false, delim = ',', quote = '"', escape = '"', new_line = '\n', max_line_size = {}))",
        fmt::join(values, ", "), PathLiteral(rows.rewritten->Finish()), ReadArguments(values.size()),
        longest + 1);
    return rows;
  }

  // Returns the length of the longest line.
  std::size_t RewriteFile(const CsvFile& file, const Destination& destination, ScratchFile& out) const {
    const std::vector<Binding> bindings = Bind(file, destination);
    std::vector<std::size_t> field_of_column;
    field_of_column.reserve(destination.columns.size());
    for (const Field& column : destination.columns) {
      field_of_column.push_back(std::ranges::find(bindings, &column, &Binding::column) - bindings.begin());
    }
    const std::unique_ptr<Records> opened = OpenRows(file);
    Records& records = *opened;
    std::size_t longest = 0;
    for (std::string line; NextRow(records, file); line.clear()) {
      for (const std::size_t i : field_of_column) {
        try {
          if (i < bindings.size()) AppendValue(Value(records, i, file), records.Real(i), bindings[i], line);
        } catch (const Error& error) {
          throw error.At(file.source.At(records.Line(i)));
        }
        line += ',';
      }
      line.back() = '\n';
      out.Append(line);
      longest = std::max(longest, line.size());
    }
    return longest;
  }

  void AppendValue(std::optional<std::string_view> text, std::optional<double> real, const Binding& binding,
                   std::string& line) const {
    const Field& column = *binding.column;
    if (text && column.type.kind == TypeKind::kString) return AppendQuoted(*text, line);
    if (text && real) {
      if (column.type.kind == TypeKind::kDouble) return AppendQuoted(fmt::format("{}", *real), line);
      return AppendQuoted(Convert(*text, {column.name, column.type, binding.origin, kDecimalPoint, {}}),
                          line);
    }
    if (text && !Trim(*text).empty()) {
      return AppendQuoted(
          Convert(*text, {column.name, column.type, binding.origin, binding.readings, options_.spelling}),
          line);
    }
    if (column.required) throw MissingValue(column.name);
  }

  const Cancellation& cancellation_;
  const Options& options_;
  const std::vector<Field>& existing_;
  std::vector<CsvFile> files_;
};

}  // namespace

std::unique_ptr<Reader> MakeCsvReader(const Cancellation& cancellation, std::vector<SourceFile> files,
                                      const Options& options, const std::vector<Field>& existing) {
  return std::make_unique<CsvReader>(cancellation, std::move(files), options, existing);
}

CsvSample SampleCsv(const Cancellation& cancellation, const SourceFile& file, const Options& options,
                    const std::vector<Field>& columns) {
  return CsvReader(cancellation, {file}, options, columns).Sample();
}

}  // namespace lochan::commands::load
