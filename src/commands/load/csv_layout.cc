#include "commands/load/csv_layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/text.h"
#include "commands/load/column_names.h"
#include "commands/load/csv_records.h"
#include "commands/load/shape.h"
#include "commands/load/sheet_records.h"

namespace lochan::commands::load {
namespace {

constexpr std::size_t kHeadRecords = 40;

struct Record {
  std::int64_t line = 0;
  std::vector<std::string> fields = {};
  std::size_t extent = 0;
  std::size_t filled = 0;
  bool padded = false;
  std::string text = {};  // Without quotes and trailing delimiters.

  bool IsSplit() const { return fields.size() > 1; }
};

// The first records, as one delimiter splits them.
struct Head {
  char delimiter = ',';
  std::vector<Record> records = {};
  std::optional<Error> bad_value = {};  // What ended them early.
  std::size_t width = 1;                // The commonest number of fields above one.
  std::size_t score = 0;
};

bool IsPadded(const Records& records) {
  std::size_t padded = 0;
  for (std::size_t i = 0; i < records.Extent(); ++i) {
    if (!records.IsQuoted(i) && Trim(records.Text(i)) != records.Text(i)) ++padded;
  }
  return padded > 0 && padded * 2 >= records.Extent();
}

Head ReadHead(Records& records, char delimiter, std::int64_t skipped_lines) {
  Head head = {.delimiter = delimiter};
  records.SkipLines(skipped_lines);
  try {
    while (head.records.size() < kHeadRecords && records.Next()) {
      Record& record = head.records.emplace_back(records.Line(), std::vector<std::string>(), records.Extent(),
                                                 records.Filled(), IsPadded(records));
      for (std::size_t i = 0; i < records.Size(); ++i) record.fields.emplace_back(Trim(records.Text(i)));
      for (std::size_t i = 0; i < record.extent; ++i)
        record.text.append(i > 0 ? 1 : 0, delimiter) += records.Text(i);
    }
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kBadValue) throw;
    head.bad_value = error;
  }

  std::map<std::size_t, std::size_t> counts;
  std::size_t split = 0;
  for (const Record& record : head.records) {
    if (!record.IsSplit()) continue;
    ++split;
    if (++counts[record.fields.size()] > counts[head.width]) head.width = record.fields.size();
  }
  // A title stands above rows that are split. In a file of one column, some values just hold the delimiter.
  const std::size_t from_first_split =
      head.records.end() - std::ranges::find_if(head.records, &Record::IsSplit);
  const bool one_column =
      from_first_split < head.records.size() && (split < 2 || split * 3 < from_first_split * 2);
  if (one_column) head.width = 1;
  if (head.width > 1) head.score = split + counts[head.width];
  return head;
}

// A sheet's rows end at their last value, where those of a CSV file have delimiters up to the last column.
Head ReadSheetHead(const SourceFile& file, const Options& options, const Cancellation& cancellation) {
  Head head = ReadHead(*OpenSheet(file, 0, cancellation), '\t', options.skip_rows.value_or(0));
  head.width = 1;
  for (const Record& record : head.records) head.width = std::max(head.width, record.extent);
  for (Record& record : head.records) record.fields.resize(head.width);
  return head;
}

// Excel's way to name the delimiter: a first line such as sep=;
std::optional<char> DeclaredDelimiter(TextInput input) {
  std::string line;
  while (line.size() < 8 && !input.AtEnd() && !input.At('\r') && !input.At('\n')) line += input.Take();
  std::erase(line, '"');
  return line.size() == 5 && ToLower(line).starts_with("sep=") ? std::optional(line.back()) : std::nullopt;
}

bool IsValue(const std::string& text) {
  return LooksLikeValue(text) || ParseBoolean(text) || ParseNumber(text, kDecimalPoint, {}) ||
         ParseMoment(text, kDayFirst, {});
}

// Where the comma is the decimal mark, only a header can show that it is the delimiter too.
bool HeaderHasCommas(const Head& by_comma, const Spelling& spelling) {
  const auto split = std::ranges::find_if(by_comma.records, &Record::IsSplit);
  if (split == by_comma.records.end()) return false;
  if (split == by_comma.records.begin()) return !ParseNumber(split->text, kDecimalComma, spelling);
  return std::ranges::none_of(split->fields, IsValue);
}

// Whether the first of `records` falls short of the rows below it, as a title or a comment does.
bool IsShort(std::span<const Record> records, std::size_t width) {
  if (records.size() < 2 || width == 1) return false;
  std::vector<std::size_t> extents;
  for (const Record& below : records.subspan(1)) extents.push_back(below.extent);
  std::ranges::sort(extents);
  return !records.front().IsSplit() || records.front().extent < extents[extents.size() / 2];
}

bool NamesColumns(const Record& record, const std::vector<Field>& existing) {
  return std::ranges::all_of(std::span(record.fields).first(record.extent),
                             [&](const auto& name) { return FindByKey(existing, name) != nullptr; });
}

// Whether the first of `records` is surely no row: it names the table's columns, or is words above values.
bool IsPlainlyHeader(std::span<const Record> records, const std::vector<Field>& existing) {
  const auto names = std::span(records.front().fields).first(records.front().extent);
  if (NamesColumns(records.front(), existing)) return true;
  if (std::ranges::any_of(names, IsValue)) return false;
  for (std::size_t i = 0; i < names.size(); ++i) {
    int lead = 0;  // Of values over words.
    for (const Record& row : records.subspan(1)) {
      if (i < row.extent && !row.fields[i].empty()) lead += IsValue(row.fields[i]) ? 1 : -1;
    }
    if (lead > 0 && !names[i].empty()) return true;
  }
  return false;
}

// Whether the first of a sheet's `records` is a few cells above its header: a title, and a date far to its
// right.
bool IsScattered(std::span<const Record> records, const std::vector<Field>& existing) {
  const auto fuller = std::ranges::find_if(
      records, [&](const Record& record) { return record.filled > 2 * records.front().filled; });
  return fuller != records.end() && IsPlainlyHeader({fuller, records.end()}, existing);
}

// Returns the records from the header on. Short lines may as well be the true header and its rows, above
// values that hold the delimiter, so it takes more than their length to pass over them.
std::span<const Record> SkipTitles(const Head& head, const SourceFile& file, const Options& options,
                                   const std::vector<Field>& existing, CsvLayout& layout) {
  std::span<const Record> records = head.records;
  std::vector<std::string> titles;
  bool comments = true;
  for (; IsShort(records, head.width) || (file.IsSheet() && IsScattered(records, existing));
       records = records.subspan(1)) {
    // It is the rows that are too long.
    if (records.front().extent > 1 && NamesColumns(records.front(), existing)) break;
    titles.push_back(file.Line(records.front().line) + " " + Quoted(records.front().text));
    comments &= records.front().text.starts_with('#');
  }
  if (titles.empty()) return records;
  const Record& header = records.front();
  const bool set_apart = titles.size() == 1 && header.line > head.records.front().line + 1;
  if (!comments && !set_apart && !IsPlainlyHeader(records, existing)) {
    // If that is wrong, the quarantine has the rows.
    if (options.quarantine && head.records.front().extent > 1) return head.records;
    const std::string split_wrongly =
        fmt::format("if {:?} is part of a value, quote the value or give --delimiter; ", head.delimiter);
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} has more fields than {}, and either could be the header",
                                     Quoted(header.text), titles.front()),
                 .where = file.At(header.line),
                 .next = fmt::format("{}to pass over a title, give --skip-rows {}",
                                     file.IsSheet() ? "" : split_wrongly, header.line - 1)});
  }
  layout.warnings.push_back(fmt::format(
      "{}: took {} for the header, and passed over {}; if that is wrong, give {}--skip-rows", file.name,
      file.Line(header.line), fmt::join(titles, ", "), file.IsSheet() ? "" : "--delimiter or "));
  return records;
}

// Refuses to lose a file's first row to the header. Later names may be numbers, as in country,2025,2026.
void CheckHeader(const Record& header, const SourceFile& file, CsvLayout& layout) {
  for (const std::string& name : header.fields) {
    Profile profile;
    profile.Add(name, {}, file, header.line);
    const TypeKind kind = profile.InferType().kind;
    if (kind == TypeKind::kString || kind == TypeKind::kBoolean || kind == TypeKind::kDouble) continue;
    const std::string what =
        fmt::format("the header has {}, which looks like a value, not a name", Quoted(name));
    if (&name == &header.fields.front() || kind == TypeKind::kDecimal) {
      throw Error(
          ErrorCode::kInvalid,
          {.what = what,
           .where = file.At(header.line),
           .next = fmt::format("if there is no header, give --header false; if this is one, --header true{}",
                               file.IsSheet() ? "" : "; if the fields are split wrongly, give --delimiter")});
    }
    return layout.warnings.push_back(file.At(header.line) + ": " + what);
  }
}

void NameColumns(const Record& header, const SourceFile& file, CsvLayout& layout) {
  std::set<std::string> keys;
  for (std::size_t i = 0; i < header.extent; ++i) {
    const std::string given = header.fields[i].empty() ? UnnamedColumn(i) : header.fields[i];
    std::string name = given;
    for (int copy = 2; !keys.insert(ColumnKey(name)).second; ++copy) name = fmt::format("{}_{}", given, copy);
    if (name != given) {
      layout.warnings.push_back(fmt::format("{}: the header repeats {}, so field {} is loaded as {}",
                                            file.At(header.line), Quoted(given), i + 1, DisplayName(name)));
    }
    layout.names.push_back(std::move(name));
  }
}

Head ReadCsvHead(const SourceFile& file, const Options& options, const Cancellation& cancellation) {
  const std::optional<char> declared = DeclaredDelimiter(TextInput(file, options.encoding, cancellation));
  const std::optional<char> known = options.delimiter ? options.delimiter : declared;
  const std::int64_t skipped_lines = options.skip_rows.value_or(declared ? 1 : 0);
  // On a tie the comma comes last, as it is the likeliest to be part of a value.
  std::optional<Head> best;
  for (const char delimiter : known ? std::string{*known} : "\t;|,") {
    CsvRecords records(file, options, delimiter, cancellation);
    Head head = ReadHead(records, delimiter, skipped_lines);
    const bool decimal_mark = !known && delimiter == ',' && (options.spelling.readings & kDecimalPoint) == 0;
    if (decimal_mark && !HeaderHasCommas(head, options.spelling)) continue;
    if (!best || head.score > best->score || best->score == 0) best = std::move(head);
  }
  return std::move(*best);
}

}  // namespace

CsvLayout FindLayout(const SourceFile& file, const Options& options, const std::vector<Field>& existing,
                     const Cancellation& cancellation) {
  const Head head = (file.IsSheet() ? ReadSheetHead : ReadCsvHead)(file, options, cancellation);
  CsvLayout layout = {.delimiter = head.delimiter, .has_header = options.header.value_or(true)};
  std::span<const Record> records = head.records;
  if (head.bad_value && (records.empty() || file.IsSheet())) throw Error(*head.bad_value);
  if (records.empty()) return layout;
  if (layout.has_header && !options.skip_rows) records = SkipTitles(head, file, options, existing, layout);
  const Record& first = records.front();
  layout.skipped_lines = first.line - 1;

  if (layout.has_header) {
    if (!options.header) CheckHeader(first, file, layout);
    layout.padded = first.padded;
    NameColumns(first, file, layout);
    return layout;
  }
  for (std::size_t i = 0; i < first.fields.size(); ++i) {
    layout.names.push_back(i < existing.size() ? existing[i].name : UnnamedColumn(i));
  }
  return layout;
}

std::string UnnamedColumn(std::size_t index) { return fmt::format("_c{}", index); }

}  // namespace lochan::commands::load
