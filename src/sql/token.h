// One token of a statement. A plain value that borrows the script and the parameters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "lochan/parameter.h"

namespace lochan::sql {

enum class TokenKind : std::uint8_t {
  kEnd,
  kWord,
  kQuotedName,  // "x" or `x`.
  kString,      // 'x', E'x', r'x' or $$x$$.
  kBytes,       // X'00ff'.
  kParameter,   // :name or ?.
  kNumber,      // With Spark's suffix, if it has one.
  kSymbol,
  kUnterminated,  // A string, name or comment that runs to the end of the text.
};

enum class WordUse : std::uint8_t {
  kUnreserved,
  kKeyword,
  kName,  // The engine reserves the word, but here it names something, so it must be quoted.
};

using Words = std::initializer_list<std::string_view>;

// A statement's tokens lie in an array with a kEnd before and after them, so each has both neighbours.
struct Token {
  TokenKind kind = TokenKind::kEnd;
  WordUse use = WordUse::kUnreserved;
  bool spaced = false;       // White space or a comment comes before it.
  bool dotted = false;       // A word beside a dot, which is a name whatever it says.
  std::uint32_t length = 1;  // For an opening bracket, the tokens from it to its partner, both included.
  std::size_t offset = 0;
  std::string_view text = {};
  const Parameter* bound = nullptr;  // A parameter's value.

  const Token& Previous() const { return *(kind == TokenKind::kEnd && offset == 0 ? this : this - 1); }
  const Token& Next() const { return *(kind == TokenKind::kEnd ? this : this + 1); }
  std::size_t EndOffset() const { return offset + text.size(); }

  // Whether it is this symbol, or this word in any letter case.
  bool Is(std::string_view spelling) const;
  bool IsAny(Words spellings) const;
  // The same, but not where a reserved word is used as a name.
  bool IsKeyword(Words spellings) const { return use != WordUse::kName && IsAny(spellings); }

  bool IsName() const { return kind == TokenKind::kWord || kind == TokenKind::kQuotedName; }
  // A literal or a parameter.
  bool IsString() const;
  bool Opens() const { return IsAny({"(", "[", "{"}); }
  bool Closes() const { return IsAny({")", "]", "}"}); }
  // Whether an expression could end with it.
  bool EndsOperand() const;

  // What a name, string or parameter stands for, without its quotes; any other token as typed.
  std::string Value() const;
  // A string or a parameter, as an operand in the engine's spelling.
  std::string Literal() const;
  // The text of a number, or of a parameter that is one. Empty for any other token.
  std::string_view Digits() const;
};

}  // namespace lochan::sql
