#include "commands/load/csv_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "commands/load/column_names.h"
#include "commands/load/csv_records.h"
#include "commands/load/reader.h"
#include "commands/load/sheet_records.h"

namespace lochan::commands::load {
namespace {

constexpr std::size_t kQuerySampleBytes = 64 << 10;
constexpr std::int64_t kTailBytes = 4 << 10;

// The `likely` readings of a comma-delimited file, for a column with an unquoted point. That is a decimal
// point, unless other columns show decimal commas, which leaves it open.
Readings WithDecimalPoint(Readings likely) {
  const bool commas = (likely & kNumberReadings) == kDecimalComma;
  return (likely & kDateReadings) | (commas ? kNumberReadings : kDecimalPoint);
}

bool IsTotalLabel(std::string_view label) {
  constexpr auto kLabels = std::to_array<std::string_view>({"total", "totals", "grand total", "sum", "summe",
                                                            "gesamt", "gesamtergebnis", "total general",
                                                            "total général", "totale", "totaal"});
  label = Trim(label);
  if (label.ends_with(':')) label.remove_suffix(1);
  return std::ranges::any_of(kLabels, [&](std::string_view known) { return EqualsIgnoreCase(label, known); });
}

// Moves `total_line` on past one more row.
void FollowTotal(const Records& records, std::optional<std::int64_t>& total_line) {
  std::size_t first = 0;
  while (first + 1 < records.Size() && records.Text(first).empty()) ++first;
  if (IsTotalLabel(records.Text(first))) {
    total_line = records.Line();
  } else if (total_line && (records.Size() <= 2 || records.Filled() > 1)) {
    total_line.reset();
  }
}

bool NextRow(Records& records, const CsvFile& file) {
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
      {.what = fmt::format("the row has {}, not {}: {}",
                           Counted(static_cast<std::int64_t>(records.Size()), "field"), names.size(), detail),
       .where = file.source.At(records.Line()),
       .next =
           file.source.IsSheet()
               ? "name that column in the header, or clear the cell; to pass over titles, give --skip-rows"
               : fmt::format("correct the row, quoting any value with {:?} in it, or give --delimiter",
                             file.layout.delimiter)});
}

void AddToProfile(std::string_view text, const Records& records, std::size_t i, const Options& options,
                  CsvFile& file) {
  if (records.Real(i) && !text.empty()) return file.profiles[i].AddReal(text);
  if (records.IsDeclaredText(i) && !Trim(text).empty())
    return file.profiles[i].AddString(Trim(text), options.spelling, file.source, records.Line(i));
  file.profiles[i].Add(text, options.spelling, file.source, records.Line(i));
}

}  // namespace

CsvRows::CsvRows(const CsvFile& file, const Options& options, const Cancellation& cancellation)
    : file_(file),
      options_(options),
      records_(file.source.IsSheet() ? OpenSheet(file.source, file.layout.names.size(), cancellation)
                                     : std::make_unique<CsvRecords>(file.source, options,
                                                                    file.layout.delimiter, cancellation)) {
  records_->SkipLines(file.layout.skipped_lines);
  if (file.layout.has_header) records_->Next();
}

bool CsvRows::Next(const Reject& reject) {
  while (true) {
    try {
      if (!NextRow(*records_, file_)) return false;
      if (!options_.quarantine || !file_.IsBelowTable(records_->Line())) return true;
      throw Error(ErrorCode::kBadValue, {.what = "the row looks like a total or a note below the table",
                                         .where = file_.source.At(records_->Line())});
    } catch (const Error& error) {
      // A sheet cannot be read on from the middle of a row.
      if (!IsForQuarantine(error, options_) || !records_->IsAtRowEnd()) throw;
      reject(error);
    }
  }
}

void SurveyCsv(CsvFile& file, std::size_t max_bytes, const Options& options,
               const std::vector<Field>& existing, const Cancellation& cancellation) {
  file.profiles.assign(file.layout.names.size(), {});
  if (file.profiles.empty()) return;
  CsvRows rows(file, options, cancellation);
  const Records& records = rows.Record();
  const CsvRows::Reject reject = [&](const Error& /*why*/) { file.tidy = false; };
  file.tidy = !file.layout.padded && file.layout.skipped_lines == 0;
  // A sample goes on until each new column has shown a value.
  std::vector<const Profile*> awaited;
  for (std::size_t i = 0; i < file.profiles.size(); ++i) {
    if (FindByKey(existing, file.layout.names[i]) == nullptr) awaited.push_back(&file.profiles[i]);
  }
  // A file of one column shows no delimiter.
  const bool by_commas = file.layout.delimiter == ',' && (file.profiles.size() > 1 || options.delimiter);
  std::optional<std::int64_t> total_line;
  std::vector<bool> bare_points(file.profiles.size());
  for (std::size_t bytes = 0; bytes < max_bytes || std::ranges::any_of(awaited, &Profile::Empty);
       bytes += records.Bytes()) {
    file.whole = !rows.Next(reject);
    if (file.whole) break;
    file.tidy &= records.Size() == file.profiles.size();
    FollowTotal(records, total_line);
    for (std::size_t i = 0; i < file.profiles.size(); ++i) {
      const std::string_view text = rows.Value(i).value_or("");
      AddToProfile(text, records, i, options, file);
      file.quoted_empties |= text.empty() && records.IsQuoted(i);
      if (by_commas && !records.IsQuoted(i) && text.find('.') != std::string_view::npos)
        bare_points[i] = true;
    }
  }
  if (file.whole && (total_line || records.NoteLine()) && !file.total_line && !file.note_line) {
    file.total_line = total_line;
    file.note_line = records.NoteLine();
    // A row that is set aside has no say in the columns' types.
    if (options.quarantine) return SurveyCsv(file, max_bytes, options, existing, cancellation);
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

bool MayEndWithTotal(const CsvFile& file) {
  const SourceFile& source = file.source;
  if (source.store == nullptr) return false;
  std::string tail(std::min(source.size_bytes, kTailBytes), '\0');
  source.store->OpenReader(source.path)->ReadAt(source.size_bytes - std::ssize(tail), tail);
  const std::string marks = {file.layout.delimiter, '"', '\r', '\n'};
  tail.erase(tail.find_last_not_of(marks) + 1);
  tail.erase(0, tail.find_first_not_of(marks, tail.rfind('\n') + 1));
  return IsTotalLabel(tail.substr(0, tail.find_first_of(marks)));
}

Readings ReadingsOf(const CsvFile& file, std::size_t field, const Type& type, Origin origin,
                    const Options& options) {
  const Profile& profile = file.profiles[field];
  const Readings open = profile.OpenReadings() & options.spelling.readings;
  // Semicolons hint at a decimal comma.
  const bool has_points = HoldsThreePlaces(type) && origin != Origin::kThisLoad &&
                          file.layout.delimiter != ';' && profile.CastsTo(type, kDecimalPoint) &&
                          (open & kDecimalPoint) != 0;
  return has_points ? open & ~kDecimalComma : open;
}

CsvSample SampleCsv(const Cancellation& cancellation, const SourceFile& file, const Options& options,
                    const std::vector<Field>& columns) {
  CsvFile csv = {.source = file, .layout = FindLayout(file, options, columns, cancellation)};
  SurveyCsv(csv, kQuerySampleBytes, options, columns, cancellation);
  CsvSample sample{csv.layout};
  for (std::size_t i = 0; i < csv.profiles.size(); ++i) {
    const Field* column = FindByKey(columns, csv.layout.names[i]);
    sample.readings.push_back(column == nullptr ? 0
                                                : ReadingsOf(csv, i, column->type, Origin::kUser, options));
  }
  return sample;
}

}  // namespace lochan::commands::load
