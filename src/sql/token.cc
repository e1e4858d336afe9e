#include "sql/token.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "sql/parameters.h"
#include "sql/sql_text.h"

namespace lochan::sql {
namespace {

// Reads the escape that follows a backslash in E'...', and removes it from `rest`.
char TakeEscape(std::string_view& rest) {
  const bool hex = rest.front() == 'x';
  const std::string_view digits = hex ? rest.substr(1, 2) : rest.substr(0, 3);
  unsigned code = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), code, hex ? 16 : 8);
  if (parsed.ec == std::errc()) {
    rest.remove_prefix(static_cast<std::size_t>(parsed.ptr - rest.data()));
    return static_cast<char>(code);
  }
  constexpr std::string_view kLetters = "bfnrt";
  constexpr std::string_view kMeanings = "\b\f\n\r\t";
  const char letter = rest.front();
  rest.remove_prefix(1);
  const std::size_t known = kLetters.find(letter);
  return known == std::string_view::npos ? letter : kMeanings[known];
}

std::string Unquote(std::string_view text) {
  if (text.front() == '$') {
    const std::size_t tag_length = text.find('$', 1) + 1;
    return std::string(text.substr(tag_length, text.size() - (2 * tag_length)));
  }
  const char mark = text.back();
  const bool escapes = text.front() == 'e' || text.front() == 'E';
  std::string_view rest = text.substr(text.find(mark) + 1);
  rest.remove_suffix(1);
  std::string value;
  while (!rest.empty()) {
    const char c = rest.front();
    rest.remove_prefix(c == mark ? 2 : 1);
    value += escapes && c == '\\' ? TakeEscape(rest) : c;
  }
  return value;
}

}  // namespace

bool Token::Is(std::string_view spelling) const {
  if (text.size() != spelling.size()) return false;
  if (kind == TokenKind::kSymbol) return text == spelling;
  return kind == TokenKind::kWord && !dotted && EqualsIgnoreCase(text, spelling);
}

bool Token::IsAny(Words spellings) const {
  return std::ranges::any_of(spellings, [this](std::string_view spelling) { return Is(spelling); });
}

bool Token::IsString() const {
  if (kind != TokenKind::kParameter) return kind == TokenKind::kString;
  using enum Parameter::Kind;
  return (bound->kind == kString || bound->kind == kSpelled) && bound->text.find('\0') == std::string::npos;
}

bool Token::EndsOperand() const {
  if (kind == TokenKind::kSymbol) return Closes();
  if (use == WordUse::kKeyword) return IsAny({"null", "true", "false", "end", "isnull", "notnull"});
  return kind != TokenKind::kEnd && !IsAny({"between", "rlike"});
}

std::string Token::Value() const {
  switch (kind) {
    case TokenKind::kParameter: return bound->text;
    case TokenKind::kQuotedName:
    case TokenKind::kString:
    case TokenKind::kBytes: return Unquote(text);
    default: return std::string(text);
  }
}

std::string Token::Literal() const {
  if (kind != TokenKind::kParameter) return QuoteString(Value());
  return Previous().Is("in") && bound->kind == Parameter::Kind::kList ? LiteralList(*bound)
                                                                      : sql::Literal(*bound);
}

std::string_view Token::Digits() const {
  if (kind != TokenKind::kParameter) return kind == TokenKind::kNumber ? text : "";
  using enum Parameter::Kind;
  return bound->kind == kExact || bound->kind == kDouble ? bound->text : std::string_view();
}

}  // namespace lochan::sql
