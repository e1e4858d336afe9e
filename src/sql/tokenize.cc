#include "sql/tokenize.h"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "base/utf8.h"
#include "lochan/error.h"
#include "sql/reserved_words.h"

namespace lochan::sql {
namespace {

[[noreturn]] void Fail(std::string_view script, const Token& token, ErrorCode code, ErrorText text) {
  throw Error(code, std::move(text)).At(DescribePosition(script, token.offset));
}

ErrorText DescribeUnterminated(std::string_view text) {
  if (text.starts_with("/*")) return {.what = "this comment never ends"};
  if (text.starts_with('"') || text.starts_with('`')) return {.what = "this quoted name never ends"};
  return {.what = "this string never ends",
          .next = "a backslash escapes nothing; write a quote inside a string twice, as in 'it''s'"};
}

// The engine would take a NUL for the end of the query, and table metadata must be UTF-8.
void CheckText(std::string_view script, const Token& token) {
  const std::string value = token.Value();
  if (value.find('\0') != std::string::npos || !IsUtf8(value)) {
    Fail(script, token, ErrorCode::kSyntax,
         {.what = "the statement holds a NUL or bytes that are not UTF-8",
          .next = "save the script as UTF-8, and write binary values as X'00ff'"});
  }
}

std::vector<Token> ReadStatement(Lexer& lexer) {
  std::vector<Token> tokens(1);
  while (true) {
    Token token = lexer.Next();
    if (token.Is(";")) token.kind = TokenKind::kEnd;
    tokens.push_back(token);
    if (token.kind == TokenKind::kEnd) return tokens;
    if (token.kind == TokenKind::kUnterminated) {
      Fail(lexer.Text(), token, ErrorCode::kSyntax, DescribeUnterminated(token.text));
    }
    if (tokens.size() - 1 > kMaxStatementTokens) {
      Fail(lexer.Text(), tokens[1], ErrorCode::kLimit,
           {.what =
                fmt::format("the statement has more than {} words, values and symbols", kMaxStatementTokens),
            .next = "split it, or load the rows from a file"});
    }
    CheckText(lexer.Text(), token);
  }
}

// DuckDB's own colons (in slices, struct literals, lambdas and prefix aliases) follow an operand or open a
// subscript. A parameter stands where an operand is due.
bool StartsParameter(const Token& colon) {
  if (!colon.Is(":") || colon.Next().kind != TokenKind::kWord || colon.Next().spaced) return false;
  const Token& before = colon.Previous();
  if (before.Is("[")) return !before.Previous().EndsOperand();
  if (before.Is("-") && before.Previous().Is(":")) return false;  // x[first:-:step]
  if (before.kind != TokenKind::kWord) return !before.EndsOperand();
  // Elsewhere it is a name, and may be an alias.
  if (before.Is("search") &&
      (before.Previous().kind == TokenKind::kEnd || before.Previous().IsAny({"(", "as"})))
    return colon.spaced;
  return colon.spaced &&
         (!before.EndsOperand() || before.IsAny({"date", "time", "timestamp", "timestamptz", "timestamp_ntz",
                                                 "timestamp_ltz", "interval", "zone", "of", "escape",
                                                 "regexp", "values", "location", "comment", "retain"}));
}

bool IsDotted(const Token& word) {
  if (word.Is("end") && word.Previous().EndsOperand()) return false;  // CASE ... END.field
  return word.Previous().Is(".") || word.Next().Is(".");
}

Token Bind(std::string_view script, const Token& place, std::size_t length, const Parameter& value) {
  Token mark = place;
  if (place.Previous().Is("as"))
    Fail(script, mark, ErrorCode::kSyntax, {.what = "a parameter is a value, and cannot be a name"});
  mark.kind = TokenKind::kParameter;
  mark.text = script.substr(mark.offset, length);
  mark.bound = &value;
  if (value.kind == Parameter::Kind::kSpelled) CheckText(script, mark);
  if (value.kind != Parameter::Kind::kBytes && !IsUtf8(value.text))
    Fail(script, mark, ErrorCode::kBadValue, {.what = "the value of this parameter is not UTF-8"});
  return mark;
}

Token BindNamed(std::string_view script, const Token& colon, const Parameters& parameters) {
  const std::string name(colon.Next().text);
  const auto found = parameters.named.find(name);
  if (found == parameters.named.end()) {
    Fail(script, colon, ErrorCode::kSyntax,
         {.what = fmt::format("the parameter :{} has no value", name),
          .next = fmt::format("give it one with --param {}=VALUE, or in Python among the params", name)});
  }
  return Bind(script, colon, name.size() + 1, found->second);
}

Token BindNext(std::string_view script, const Token& mark, Bindings& bindings) {
  if (bindings.taken == bindings.parameters.positional.size()) {
    Fail(script, mark, ErrorCode::kSyntax,
         {.what = "this ? has no value", .next = "give a list of values, or write :name for one by name"});
  }
  return Bind(script, mark, 1, bindings.parameters.positional[bindings.taken++]);
}

// Works in place: two tokens become one parameter, so `kept` trails `next`. Each token is judged in its new
// place, with copies of those that follow it as its neighbours.
void BindAndClassify(std::string_view script, std::vector<Token>& tokens, Bindings& bindings) {
  std::size_t kept = 1;
  for (std::size_t next = 1; next + 1 < tokens.size(); ++next, ++kept) {
    Token& token = tokens[kept];
    token = tokens[next];
    tokens[kept + 1] = tokens[next + 1];
    if (token.kind == TokenKind::kWord) {
      token.dotted = IsDotted(token);
      token.use = UseOf(token);
    } else if (StartsParameter(token)) {
      token = BindNamed(script, token, bindings.parameters);
      ++next;
    } else if (token.Is("?")) {
      token = BindNext(script, token, bindings);
    }
  }
  tokens[kept] = tokens.back();
  tokens.resize(kept + 1);
}

void PairBrackets(std::string_view script, std::vector<Token>& tokens) {
  constexpr std::string_view kOpening = "([{";
  constexpr std::string_view kClosing = ")]}";
  std::vector<Token*> open;
  for (Token& token : tokens) {
    if (token.Opens()) {
      if (open.size() == kMaxBracketDepth) {
        Fail(script, token, ErrorCode::kLimit,
             {.what = fmt::format("brackets are nested more than {} deep", kMaxBracketDepth)});
      }
      open.push_back(&token);
    } else if (token.Closes()) {
      if (open.empty() || kOpening.find(open.back()->text) != kClosing.find(token.text)) {
        Fail(script, token, ErrorCode::kSyntax, {.what = fmt::format("this {} closes nothing", token.text)});
      }
      open.back()->length = static_cast<std::uint32_t>(&token - open.back() + 1);
      open.pop_back();
    }
  }
  if (!open.empty()) {
    Fail(script, *open.back(), ErrorCode::kSyntax,
         {.what = fmt::format("this {} is never closed", open.back()->text)});
  }
}

}  // namespace

std::vector<Token> Tokenize(Lexer& lexer, Bindings& bindings) {
  std::vector<Token> tokens = ReadStatement(lexer);
  BindAndClassify(lexer.Text(), tokens, bindings);
  PairBrackets(lexer.Text(), tokens);
  return tokens;
}

std::vector<Token> Tokenize(Lexer& lexer) {
  const Parameters none;
  Bindings bindings{none};
  return Tokenize(lexer, bindings);
}

}  // namespace lochan::sql
