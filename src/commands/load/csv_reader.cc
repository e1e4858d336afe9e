// Makes queries of CSV files and sheets: a tidy file goes to the engine as it is, and others are rewritten.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/parallel.h"
#include "commands/load/column_names.h"
#include "commands/load/csv_survey.h"
#include "commands/load/reader.h"
#include "commands/load/text_casts.h"

namespace lochan::commands::load {
namespace {

// A sample has this much of the files together, but no less than the second figure of each.
constexpr std::size_t kSampleBytes = 1 << 20;
constexpr std::size_t kMinSampleBytes = 8 << 10;

// Where one field of a file goes.
struct Binding {
  const Field* column = nullptr;  // Null for a margin.
  Origin origin = Origin::kUser;
  Readings readings = 0;
};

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
      CsvFile& file = files_[i];
      // A sheet is never tidy, so no query would check what its sample missed.
      if (care == Care::kSample && !file.source.IsSheet()) {
        SurveyCsv(file, sample_bytes, options_, existing_, cancellation_);
        if (file.whole || !MayEndWithTotal(file)) return;
      }
      if (!file.whole) SurveyCsv(file, SIZE_MAX, options_, existing_, cancellation_);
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
      if (care != Care::kRewrite && EngineCanName(file.source) && IsTidy(file, bindings)) {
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
      const auto warn_of = [&](std::optional<std::int64_t> line, std::string_view what) {
        if (!line || options_.quarantine) return;
        warnings.push_back(fmt::format("{}: {}, and was loaded; --quarantine sets such rows aside",
                                       file.source.At(*line), what));
      };
      warn_of(file.total_line, "the last row looks like a total");
      warn_of(file.note_line, "what stands apart below the table looks like a note");
      if (file.layout.names.empty()) warnings.push_back(file.source.name + " is empty");
    }
    return warnings;
  }

 private:
  std::vector<Binding> Bind(const CsvFile& file, const Destination& destination) const {
    std::vector<Binding> bindings(file.profiles.size());
    const std::string header = file.source.At(file.layout.skipped_lines + 1);
    for (std::size_t i = 0; i < bindings.size(); ++i) {
      if (file.IsMargin(i)) continue;
      const Field* column = FindByKey(destination.columns, file.layout.names[i]);
      if (column == nullptr) throw UnknownColumn(file.layout.names[i]).At(header);
      const Origin origin = destination.origins.at(column->name);
      bindings[i] = {column, origin, ReadingsOf(file, i, column->type, origin, options_)};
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
      fields.emplace_back(kFileIndex);
      values.emplace_back(kFileIndex);
    }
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
    CsvRows rows(file, options_, cancellation_);
    const Records& records = rows.Record();
    const CsvRows::Reject reject = [&](const Error& why) {
      destination.rejects->Add(why, records.AsWritten());
    };
    while (rows.Next(reject)) {
      std::size_t field = 0;
      try {
        for (const std::size_t i : field_of_column) {
          field = i;
          if (i == bindings.size()) {
            out.Add(std::nullopt);
          } else {
            AddValue(rows.Value(i), records.Real(i), bindings[i], out);
          }
        }
      } catch (const Error& error) {
        ErrorText text = error.At(file.source.At(records.Line(field))).Text();
        if (file.IsBelowTable(records.Line()))
          text.next = "the row looks like a total or a note: delete it, or give --quarantine";
        const Error placed(error.Code(), text);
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

}  // namespace lochan::commands::load
