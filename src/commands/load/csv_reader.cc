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
#include "commands/load/text_casts.h"

namespace lochan::commands::load {
namespace {

// A sample has this much of the files together, but no less than the second figure of each.
constexpr std::size_t kSampleBytes = 1 << 20;
constexpr std::size_t kMinSampleBytes = 8 << 10;
constexpr std::size_t kQuerySampleBytes = 64 << 10;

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
    RowsBuilder tidy(destination);
    // By the columns that they leave to their defaults.
    std::map<std::set<FieldId>, std::vector<const CsvFile*>> untidy;
    for (const CsvFile& file : files_) {
      if (file.layout.names.empty()) continue;
      const std::vector<Binding> bindings = Bind(file, destination);
      if (care != Care::kRewrite && IsTidy(file, bindings)) {
        AddTidy(file, bindings, destination, tidy);
      } else {
        untidy[LeftToDefaults(bindings, destination)].push_back(&file);
      }
    }
    std::vector<Rows> rows = tidy.Finish();
    for (const auto& [ids, files] : untidy) {
      const std::set<FieldId>& defaulted = ids;
      Destination given = destination;
      std::erase_if(given.columns, [&](const Field& column) { return defaulted.contains(column.id); });
      rows.push_back(Rewrite(files, given));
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

  // False at the end. With a quarantine, it passes over bad rows, and tells `reject` of each.
  template <typename Reject>
  bool NextRow(Records& records, const CsvFile& file, const Reject& reject) const {
    while (true) {
      try {
        return NextRow(records, file);
      } catch (const Error& error) {
        // A sheet cannot be read on from the middle of a row.
        if (!IsForQuarantine(error, options_) || !records.IsAtRowEnd()) throw;
        reject(error);
      }
    }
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
      file.whole = !NextRow(records, file, [&](const Error& /*bad*/) { file.tidy = false; });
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

  void AddTidy(const CsvFile& file, const std::vector<Binding>& bindings, const Destination& destination,
               RowsBuilder& rows) const {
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
    if (destination.numbers_files) {
      fields.emplace_back(kFilePath);
      values.emplace_back(kFilePath);
    }
    const std::string quote = sql::QuoteString(options_.quote ? std::string{*options_.quote} : "");
    rows.Add(
        file.source,
        fmt::format("SELECT {} FROM (SELECT *, {} FROM (SELECT {} FROM read_csv(", fmt::join(values, ", "),
                    fmt::join(casts, ", "), fmt::join(fields, ", ")),
        fmt::format("{}{}, header = {}, delim = {}, quote = {}, escape = {}, nullstr = ['', {}], new_line "
                    "= '{}', compression = '{}')))",
                    ReadArguments(texts.size()), PathArgument(destination), file.layout.has_header,
                    sql::QuoteString(std::string{file.layout.delimiter}), quote, quote,
                    sql::QuoteString(options_.null_value), file.line_end == "\r\n" ? "\\r\\n" : "\\n",
                    file.compression),
        std::move(columns));
  }

  // One temporary file for them all, with the table's columns.
  Rows Rewrite(const std::vector<const CsvFile*>& files, const Destination& destination) const {
    ScratchRows out;
    for (const CsvFile* file : files) RewriteFile(*file, destination, out);
    Rows rows = {.source = files.size() == 1 ? files.front()->source.name : "one of the files",
                 .rewritten = out.File()};
    std::vector<std::string> values;
    for (const Field& column : destination.columns) {
      const std::string text = fmt::format("c{}", values.size());
      const TypeKind kind = column.type.kind;
      values.push_back(kind == TypeKind::kDecimal || kind == TypeKind::kVariant ? Cast(text, column.type)
                       : column.type.IsNested()                                 ? CheckedNested(text, column)
                                                                                : text);
      rows.columns.push_back(column.name);
    }
    if (destination.numbers_files) values.push_back(fmt::format("c{}::BIGINT", values.size()));
    rows.query = fmt::format("SELECT {} FROM {}", fmt::join(values, ", "), out.Scan(values.size()));
    return rows;
  }

  void RewriteFile(const CsvFile& file, const Destination& destination, ScratchRows& out) const {
    const std::vector<Binding> bindings = Bind(file, destination);
    std::vector<std::size_t> field_of_column;
    field_of_column.reserve(destination.columns.size());
    for (const Field& column : destination.columns) {
      field_of_column.push_back(std::ranges::find(bindings, &column, &Binding::column) - bindings.begin());
    }
    const std::unique_ptr<Records> opened = OpenRows(file);
    Records& records = *opened;
    const auto reject = [&](const Error& why) { destination.rejects->Add(why, records.AsWritten()); };
    while (NextRow(records, file, reject)) {
      std::size_t field = 0;
      try {
        for (const std::size_t i : field_of_column) {
          field = i;
          if (i == bindings.size()) {
            out.Add(std::nullopt);
          } else {
            AddValue(Value(records, i, file), records.Real(i), bindings[i], out);
          }
        }
      } catch (const Error& error) {
        const Error placed = error.At(file.source.At(records.Line(field)));
        if (!IsForQuarantine(error, options_)) throw Error(placed);
        out.DropRow();
        reject(placed);
        continue;
      }
      if (destination.numbers_files) out.Add(std::to_string(file.source.number));
      out.EndRow();
    }
  }

  void AddValue(std::optional<std::string_view> text, std::optional<double> real, const Binding& binding,
                ScratchRows& out) const {
    const Field& column = *binding.column;
    if (text && column.type.kind == TypeKind::kString) return out.Add(text);
    if (text && real) {
      if (column.type.kind == TypeKind::kDouble) return out.Add(fmt::format("{}", *real));
      return out.Add(Convert(*text, {column.name, column.type, binding.origin, kDecimalPoint, {}}));
    }
    if (text && !Trim(*text).empty()) {
      return out.Add(
          Convert(*text, {column.name, column.type, binding.origin, binding.readings, options_.spelling}));
    }
    if (column.required) throw MissingValue(column.name);
    out.Add(std::nullopt);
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
