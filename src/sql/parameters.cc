#include "sql/parameters.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "base/utf8.h"
#include "lochan/error.h"
#include "sql/sql_text.h"

namespace lochan::sql {
namespace {

using Kind = Parameter::Kind;

// The engine would take a NUL for the end of the query.
std::string StringLiteral(const std::string& text) {
  if (!IsUtf8(text)) throw Error(ErrorCode::kBadValue, {.what = "a parameter is not UTF-8"});
  return text.find('\0') == std::string::npos ? QuoteString(text)
                                              : fmt::format("decode(unhex('{}'))", ToHex(text));
}

std::string Cast(const std::string& text, std::string_view type) {
  return fmt::format("(CAST({} AS {}))", StringLiteral(text), type);
}

std::string ExactLiteral(const std::string& text) {
  const std::size_t first = text.starts_with('-') ? 1 : 0;
  if (text.size() == first || text.find_first_not_of("0123456789.", first) != std::string::npos)
    throw Error(ErrorCode::kBadValue, {.what = "an exact parameter is not a number such as -12.50"});
  return "(" + text + ")";
}

std::string Elements(const Parameter& list) {
  std::vector<std::string> elements;
  elements.reserve(list.items.size());
  for (const Parameter& item : list.items) elements.push_back(Literal(item));
  return fmt::to_string(fmt::join(elements, ", "));
}

std::string Entries(const Parameter& pairs) {
  std::vector<std::string> entries;
  entries.reserve(pairs.items.size() / 2);
  for (std::size_t i = 0; i + 1 < pairs.items.size(); i += 2)
    entries.push_back(Literal(pairs.items[i]) + ": " + Literal(pairs.items[i + 1]));
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

}  // namespace

std::string Literal(const Parameter& parameter) {
  const std::string& text = parameter.text;
  switch (parameter.kind) {
    case Kind::kNull: return "(NULL)";
    case Kind::kBoolean: return Cast(text, "BOOLEAN");
    case Kind::kExact: return ExactLiteral(text);
    case Kind::kDouble: return Cast(text, "DOUBLE");
    case Kind::kBytes: return fmt::format("(unhex('{}'))", ToHex(text));
    case Kind::kDate: return Cast(text, "DATE");
    case Kind::kTime: return Cast(text, "TIME");
    case Kind::kTimestamp: return Cast(text, "TIMESTAMP");
    case Kind::kInstant: return Cast(text, "TIMESTAMPTZ");
    case Kind::kInterval: return Cast(text, "INTERVAL");
    case Kind::kUuid: return Cast(text, "UUID");
    case Kind::kList: return "[" + Elements(parameter) + "]";
    case Kind::kStruct: return "(" + Entries(parameter) + ")";
    case Kind::kMap: return "(MAP " + Entries(parameter) + ")";
    default: return StringLiteral(text);
  }
}

std::string LiteralList(const Parameter& list) {
  return "(" + (list.items.empty() ? "SELECT NULL WHERE false" : Elements(list)) + ")";
}

}  // namespace lochan::sql
