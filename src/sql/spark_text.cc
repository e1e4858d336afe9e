#include "sql/spark_text.h"

#include "sql/respell.h"
#include "sql/spark_translator.h"
#include "sql/tokenize.h"

namespace lochan::sql {
namespace {

std::string Replaced(std::string_view text, char mark, std::string_view replacement) {
  std::string result;
  for (const char c : text) result += c == mark ? replacement : std::string_view(&c, 1);
  return result;
}

std::string SparkString(std::string_view escaped) { return "'" + Replaced(escaped, '\'', "\\'") + "'"; }

std::string SparkToken(const Token& token, DoubleQuotes meaning) {
  const bool is_doubled = token.text.starts_with('"');
  if (is_doubled && meaning == DoubleQuotes::kName) return "`" + Replaced(token.Value(), '`', "``") + "`";
  if (is_doubled || token.text.starts_with('\'')) return SparkString(token.Value());
  // Spark's own raw strings stay. The others have no escapes left in their values.
  if (!token.IsString() || token.text.starts_with('r') || token.text.starts_with('R'))
    return std::string(token.text);
  return SparkString(Replaced(token.Value(), '\\', "\\\\"));
}

std::vector<Token> TokensOf(const std::string& text) {
  Lexer lexer(text);
  std::vector<Token> tokens = Tokenize(lexer, {});
  if (lexer.Next().kind != TokenKind::kEnd) RefuseSpark(Cursor(text, tokens), "a second statement");
  return tokens;
}

}  // namespace

std::string SparkSource(Cursor typed, DoubleQuotes meaning) {
  if (typed.AtEnd()) typed.FailExpecting("an expression");
  std::string source;
  while (!typed.AtEnd()) {
    const Token& token = typed.Take();
    source += (token.spaced && !source.empty() ? " " : "") + SparkToken(token, meaning);
  }
  return source;
}

std::string TypedSource(std::string_view stored) {
  const std::string text = WithoutEscapedQuotes(stored);
  std::string typed;
  Lexer lexer(text);
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) {
    if (token.spaced && !typed.empty()) typed += ' ';
    const bool is_doubled = token.kind == TokenKind::kQuotedName && token.text.starts_with('"');
    typed += is_doubled ? QuoteString(token.Value()) : std::string(token.text);
  }
  for (std::size_t at = typed.find("\\u0027"); at != std::string::npos; at = typed.find("\\u0027", at + 1)) {
    const std::size_t backslashes = at - typed.find_last_not_of('\\', at);
    if (backslashes % 2 == 1) typed.replace(at, std::string_view("\\u0027").size(), "''");
  }
  return typed;
}

std::string WithoutEscapedQuotes(std::string_view stored) {
  std::string text;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    text += stored[i];
    if (stored[i] != '\\' || i + 1 == stored.size()) continue;
    const char next = stored[++i];
    text += next == '\'' ? "u0027" : (next == '"' ? "u0022" : std::string(1, next));
  }
  return text;
}

std::vector<std::vector<std::string>> NamesIn(std::string_view stored) {
  const std::string text = WithoutEscapedQuotes(stored);
  const std::vector<Token> tokens = TokensOf(text);
  std::vector<std::vector<std::string>> names;
  for (Cursor cursor(text, tokens); !cursor.AtEnd();) {
    const Token& first = cursor.Take();
    if (!first.IsName() || first.text.starts_with('"') || first.Previous().IsAny({"as", "::"})) continue;
    std::vector<std::string> parts = {first.Value()};
    while (cursor.Peek(1).IsName() && cursor.Accept(".")) parts.push_back(cursor.Take().Value());
    if (!cursor.Peek().Is("(") && !cursor.Peek().IsString()) names.push_back(std::move(parts));
  }
  return names;
}

RowExpression TranslateSparkExpression(std::string_view stored) {
  const std::string text = WithoutEscapedQuotes(stored);
  const std::vector<Token> tokens = TokensOf(text);
  SparkTranslator translator({});
  const std::string ours = translator.WholeRowExpression(Cursor(text, tokens));
  const std::vector<Token> our_tokens = TokensOf(ours);
  // Its places are not places in the user's script.
  return {"(" + RespellExpression(Cursor(ours, our_tokens)).Text() + ")", translator.ReadsClock()};
}

}  // namespace lochan::sql
