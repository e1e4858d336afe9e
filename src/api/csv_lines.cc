#include "api/csv_lines.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace lochan::api {
namespace {

bool LooksLikeFormula(std::string_view text) {
  // Some spreadsheets trim spaces first, and some take the full-width signs too.
  static constexpr auto kStarts =
      std::to_array<std::string_view>({"=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠"});
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return text.starts_with(start); });
}

void AppendField(std::string_view text, bool is_guarded, std::string& out) {
  const bool is_formula = is_guarded && LooksLikeFormula(text);
  // A spreadsheet may also split at semicolons and tabs.
  const auto is_special = [&](char c) {
    return c == ',' || c == '"' || c == '\n' || c == '\r' || (is_guarded && (c == ';' || c == '\t'));
  };
  if (!text.empty() && !is_formula && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += is_formula ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

}  // namespace

void CsvLines::AppendHeader(std::string& out) const {
  if (reader_ == Reader::kSpreadsheet) out += "\xEF\xBB\xBF";
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (column > 0) out += ',';
    AppendField(columns_[column].name, reader_ == Reader::kSpreadsheet, out);
  }
  out += '\n';
}

void CsvLines::AppendRow(const RowBatch& batch, std::size_t row, std::string& out) const {
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (column > 0) out += ',';
    if (batch.IsNull(row, column)) continue;
    AppendField(batch.Text(row, column), reader_ == Reader::kSpreadsheet && !columns_[column].numeric, out);
  }
  out += '\n';
}

}  // namespace lochan::api
