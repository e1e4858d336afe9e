#include "sql/properties.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"

namespace lochan::sql {
namespace {

std::string ParseText(Cursor& cursor, std::string_view what) {
  if (cursor.Peek().IsString()) return cursor.Take().Value();
  const auto belongs = [](const Token& token) {
    return token.IsName() || token.kind == TokenKind::kNumber || token.IsAny({".", "-", "+", "/"});
  };
  if (!belongs(cursor.Peek())) cursor.FailExpecting(what);
  std::string text = cursor.Take().Value();
  while (belongs(cursor.Peek()) && !cursor.Peek().spaced) text += cursor.Take().Value();
  return text;
}

}  // namespace

std::string ParsePropertyKey(Cursor& cursor) { return ParseText(cursor, "a property's name"); }

std::string ParsePropertyValue(Cursor& cursor) {
  if (cursor.Peek().IsAny({"true", "false"})) return ToLower(cursor.Take().text);
  return ParseText(cursor, "a value");
}

void ParseProperty(Cursor& cursor, Properties& properties) {
  const Cursor start = cursor;
  const std::string key = ParsePropertyKey(cursor);
  cursor.AcceptAny({"=", "=>"});
  if (!properties.emplace(key, ParsePropertyValue(cursor)).second) {
    start.Fail(ErrorCode::kSyntax, fmt::format("the property {} is given twice", key));
  }
}

void ParseProperties(Cursor& cursor, Properties& properties) {
  if (cursor.Accept("( )")) return;
  cursor.ExpectEach([&properties](Cursor& item) { ParseProperty(item, properties); });
}

}  // namespace lochan::sql
