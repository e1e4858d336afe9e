#include "engine/trace.h"

#include <fmt/format.h>

namespace lochan::engine {
namespace {

// A digit for the kind follows, and then the name.
constexpr std::string_view kMark = "#rows of ";

}  // namespace

sql::SqlText Marked(const sql::SqlText& rows, const Source& source) {
  const std::string mark = fmt::format("{}{}{}", kMark, fmt::underlying(source.kind), source.name);
  return "(SELECT * FROM " + rows + " WHERE " + sql::QuoteString(mark) + " IS NOT NULL)";
}

std::optional<Source> ReadMark(std::string_view constant) {
  if (!constant.starts_with(kMark) || constant.size() == kMark.size()) return std::nullopt;
  const int kind = constant[kMark.size()] - '0';
  if (kind < 0 || kind > fmt::underlying(Source::Kind::kStream)) return std::nullopt;
  return Source{static_cast<Source::Kind>(kind), std::string(constant.substr(kMark.size() + 1))};
}

}  // namespace lochan::engine
