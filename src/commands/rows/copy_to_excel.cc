#include "commands/rows/copy_to_excel.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "base/scratch_file.h"
#include "base/text.h"
#include "commands/load/byte_input.h"
#include "commands/load/spelling.h"
#include "commands/table_write.h"
#include "datafile/xlsx/new_workbook.h"
#include "datafile/xlsx/values.h"

namespace lochan::commands {
namespace {

constexpr std::size_t kMaxFormatPlaces = 30;
constexpr std::size_t kMaxColumnWidth = 60;

struct SheetOptions {
  std::string name = "Sheet1";
  bool header = true;
};

enum class CellKind : std::uint8_t { kText, kBoolean, kExact, kReal, kDate, kTime, kTimestamp };

struct SheetColumn {
  std::string name;
  std::string letters;
  CellKind kind = CellKind::kText;
  std::size_t style = xlsx::kPlainStyle;
  std::set<std::string_view> warnings = {};
};

SheetOptions ReadOptions(Context& context, const sql::CopyTo& copy) {
  SheetOptions options;
  for (const auto& [name, value] : copy.options) {
    if (name == "format") continue;
    if (name != "sheet" && name != "header") {
      throw Error(ErrorCode::kUnsupported, {.what = fmt::format("COPY to Excel has no option {}", name),
                                            .next = "the options are SHEET 'name' and HEADER false"});
    }
    if (name == "header" && value.Text().empty()) continue;
    const char* type = name == "header" ? "BOOLEAN" : "VARCHAR";
    const std::string text = context.engine.Fetch("SELECT (" + value + ")::" + type).at(0).at(0).value_or("");
    if (name == "header") options.header = text == "true";
    if (name == "sheet") options.name = text;
  }
  xlsx::CheckSheetName(options.name);
  return options;
}

CellKind KindOf(const ResultColumn& column) {
  const std::string& type = column.type;
  if (type.ends_with(']')) return CellKind::kText;
  if (type == "BOOLEAN") return CellKind::kBoolean;
  if (type == "FLOAT" || type == "DOUBLE") return CellKind::kReal;
  if (type == "DATE") return CellKind::kDate;
  if (type == "TIME") return CellKind::kTime;
  if (type.starts_with("TIMESTAMP")) return CellKind::kTimestamp;
  return column.numeric ? CellKind::kExact : CellKind::kText;
}

// Empty for Excel's General, which would show a long integer as 1.23E+11.
std::string FormatCode(CellKind kind, const std::string& type) {
  switch (kind) {
    case CellKind::kDate: return "yyyy-mm-dd";
    case CellKind::kTime: return "hh:mm:ss";
    case CellKind::kTimestamp: return "yyyy-mm-dd hh:mm:ss";
    case CellKind::kExact: break;
    default: return {};
  }
  const std::size_t comma = type.find(',');
  const std::size_t scale = comma == std::string::npos ? 0 : std::stoul(type.substr(comma + 1));
  return scale == 0 ? "0" : "0." + std::string(std::min(scale, kMaxFormatPlaces), '0');
}

// Turns a query's rows into those of a sheet, in a temporary file.
class SheetSink final : public ResultSink {
 public:
  SheetSink(ResultSink& session, const SheetOptions& options) : session_(session), options_(options) {}

  void Begin(const std::vector<ResultColumn>& columns) override {
    if (columns.size() > xlsx::kMaxSheetColumns)
      throw TooLarge(fmt::format("a sheet can have at most {} columns", xlsx::kMaxSheetColumns));
    std::vector<std::size_t> widths;
    for (const ResultColumn& column : columns) {
      const CellKind kind = KindOf(column);
      columns_.push_back(
          {column.name, xlsx::ColumnLetters(columns_.size()), kind, StyleOf(FormatCode(kind, column.type))});
      // Excel shows a date or a number that does not fit as ####.
      const std::size_t least = kind == CellKind::kTimestamp ? 20 : kind == CellKind::kExact ? 17 : 12;
      widths.push_back(std::clamp(xlsx::CountCharacters(column.name) + 2, least, kMaxColumnWidth));
    }
    file_.Append(xlsx::SheetStart(widths, options_.header));
    if (!options_.header) return;
    StartRow();
    for (const SheetColumn& column : columns_) AddText(column, column.name, xlsx::kHeaderStyle);
    EndRow();
  }

  void Rows(const RowBatch& batch) override {
    for (std::size_t row = 0; row < batch.RowCount(); ++row) {
      StartRow();
      for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (!batch.IsNull(row, i)) AddValue(columns_[i], batch.Text(row, i));
      }
      EndRow();
    }
  }

  void End() override { file_.Append(xlsx::kSheetEnd); }
  void Plan(std::string_view text) override { session_.Plan(text); }
  void Outcome(std::string_view text) override { session_.Outcome(text); }
  void Warning(std::string_view text) override { session_.Warning(text); }
  void Progress(double fraction) override { session_.Progress(fraction); }

  // They last as long as this object.
  std::vector<xlsx::NewPart> Parts() { return xlsx::WorkbookParts(options_.name, file_.Finish(), formats_); }

  void Report(const std::string& path) {
    for (const SheetColumn& column : columns_) {
      for (const std::string_view warning : column.warnings)
        Warning(fmt::format("column {} has {}", DisplayName(column.name), warning));
    }
    Outcome(fmt::format("wrote {} to {}", Counted(row_ - (options_.header ? 1 : 0), "row"), path));
  }

 private:
  static Error TooLarge(std::string what, std::string where = {}) {
    return {ErrorCode::kLimit,
            {.what = std::move(what),
             .where = std::move(where),
             .next = "select less, or write .csv or .parquet"}};
  }

  std::size_t StyleOf(const std::string& format) {
    if (format.empty()) return xlsx::kPlainStyle;
    auto found = std::ranges::find(formats_, format);
    if (found == formats_.end()) found = formats_.insert(found, format);
    return xlsx::kFirstOwnStyle + (found - formats_.begin());
  }

  void StartRow() {
    if (++row_ > xlsx::kMaxRows)
      throw TooLarge(fmt::format("a sheet can have at most {} rows, with its header", xlsx::kMaxRows));
    xml_ = fmt::format(R"(<row r="{}">)", row_);
  }

  void EndRow() { file_.Append(xml_.append("</row>")); }

  void AddValue(SheetColumn& column, std::string_view text) {
    switch (column.kind) {
      case CellKind::kText: return AddText(column, text, xlsx::kTextStyle);
      case CellKind::kBoolean: return AddStored(column, text == "true" ? "1" : "0", R"( t="b")");
      case CellKind::kExact:
        if (xlsx::SignificantDigits(text) <= xlsx::kMaxDigits) return AddStored(column, text);
        column.warnings.insert("numbers with more than the 15 digits that Excel keeps, written as text");
        return AddText(column, text, xlsx::kPlainStyle);
      case CellKind::kReal:
        if (!text.ends_with("nan") && !text.ends_with("inf")) return AddStored(column, text);
        column.warnings.insert("NaN or infinity, written as text");
        return AddText(column, text, xlsx::kPlainStyle);
      default: return AddMoment(column, text);
    }
  }

  // An instant shows the session's clock, as a cell has no zone.
  void AddMoment(SheetColumn& column, std::string_view text) {
    namespace chrono = std::chrono;
    const bool is_time = column.kind == CellKind::kTime;
    const std::optional<load::Moment> moment =
        load::ParseMoment((is_time ? "2000-01-01 " : "") + std::string(text), load::kYearFirst, {});
    std::optional<double> serial;
    if (moment) {
      const auto time = chrono::seconds(moment->second) + chrono::microseconds(moment->microsecond);
      serial = is_time ? chrono::duration<double>(time) / chrono::days(1)
                       : xlsx::SerialOf(chrono::year(moment->year) / moment->month / moment->day, time);
    }
    if (!serial) {
      column.warnings.insert("dates or times that Excel cannot hold, written as text");
      return AddText(column, text, xlsx::kPlainStyle);
    }
    if (moment->microsecond % 1000 != 0)
      column.warnings.insert("times finer than the millisecond, to which Excel rounds them");
    AddStored(column, fmt::format("{}", *serial));
  }

  void AddStored(const SheetColumn& column, std::string_view value, std::string_view type = {}) {
    fmt::format_to(std::back_inserter(xml_), R"(<c r="{}{}" s="{}"{}><v>{}</v></c>)", column.letters, row_,
                   column.style, type, value);
  }

  // Excel never takes such a cell for a formula or a number, whatever it holds.
  void AddText(const SheetColumn& column, std::string_view text, std::size_t style) {
    if (text.size() > xlsx::kMaxCellCharacters && xlsx::CountCharacters(text) > xlsx::kMaxCellCharacters) {
      throw TooLarge(fmt::format("a cell can have at most {} characters", xlsx::kMaxCellCharacters),
                     fmt::format("column {}, row {} of the sheet", DisplayName(column.name), row_));
    }
    fmt::format_to(std::back_inserter(xml_),
                   R"(<c r="{}{}" s="{}" t="inlineStr"><is><t xml:space="preserve">)", column.letters, row_,
                   style);
    xlsx::AppendEscaped(text, xml_);
    xml_ += "</t></is></c>";
  }

  ResultSink& session_;
  const SheetOptions& options_;
  ScratchFile file_;
  std::vector<SheetColumn> columns_;
  std::vector<std::string> formats_;
  std::int64_t row_ = 0;
  std::string xml_;  // Of that row.
};

}  // namespace

void CopyToExcel(Context& context, const sql::CopyTo& copy, const sql::SqlText& query,
                 const std::string& location) {
  if (const std::string path = ToLower(location); path.ends_with(".gz") || path.ends_with(".zst")) {
    throw Error(ErrorCode::kUnsupported,
                {.what = "a workbook is compressed already", .next = "end the file's name with .xlsx"});
  }
  const SheetOptions options = ReadOptions(context, copy);
  SheetSink sheet(context.sink, options);
  context.engine.Query(query, sheet);

  ScratchFile packed;
  xlsx::WritePackage(sheet.Parts(), packed.Finish(), context.cancellation);
  load::ByteInput input(packed.Finish(), copy.path, context.cancellation);
  const std::unique_ptr<ObjectWriter> writer =
      context.services.store.OpenWriter(location, PutMode::kOverwrite);
  for (std::string_view bytes; !(bytes = input.Read()).empty();) writer->Append(bytes);
  writer->Finish();
  sheet.Report(copy.path);
}

}  // namespace lochan::commands
