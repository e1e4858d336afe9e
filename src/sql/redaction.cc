#include "sql/redaction.h"

#include <utility>

#include "base/text.h"
#include "sql/lexer.h"

namespace lochan::sql {
namespace {

// Double quotes may hold a string, or what was meant for one, unless they stand where only a name can.
bool MayBeString(std::string_view statement, const Token& before, const Token& token) {
  return token.text.starts_with('"') && !before.Is(".") &&
         !before.IsAny({"table", "join", "into", "update"}) &&
         !statement.substr(token.offset + token.text.size()).starts_with('.');
}

}  // namespace

std::string WithoutLiterals(std::string_view statement) {
  const std::string action = ActionOf(statement);
  Lexer lexer(statement);
  std::string text;
  Token before;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd && !token.Is(";"); token = lexer.Next()) {
    if (token.spaced && !text.empty()) text += ' ';
    // A credential's options need no quotes.
    if ((action == "CREATE CREDENTIAL" || action == "ATTACH") && token.Is("(")) return text + "(?)";
    const bool is_string = MayBeString(statement, std::exchange(before, token), token);
    text += token.kind == TokenKind::kSymbol || (token.IsName() && !is_string) ? token.text : "?";
  }
  return text;
}

std::string ActionOf(std::string_view statement) {
  Lexer lexer(statement);
  Token first = lexer.Next();
  while (first.Is("(")) first = lexer.Next();
  if (first.IsAny({"apply", "auto"})) return "APPLY CHANGES";
  if (!first.IsAny({"create", "drop", "alter", "show"})) return ToUpper(first.text);
  Token second = lexer.Next();
  while (second.IsAny({"or", "replace", "refresh", "temp", "temporary", "external"})) second = lexer.Next();
  if (second.IsAny({"streaming", "materialized"}))
    return ToUpper(first.text) + (second.Is("streaming") ? " STREAMING TABLE" : " MATERIALIZED VIEW");
  return ToUpper(first.text) + ' ' + ToUpper(second.text);
}

}  // namespace lochan::sql
