// Cuts text into tokens, by DuckDB's rules plus Spark's backticks and literals. One thread at a time.
#pragma once

#include <cstddef>
#include <string_view>

#include "sql/token.h"

namespace lochan::sql {

// Knows nothing of context, and never throws: parameters, brackets and the use of words are for Tokenize.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  // Skips white space and comments. At the end of the text, kEnd again and again.
  Token Next();
  std::string_view Text() const { return text_; }

 private:
  char At(std::size_t ahead) const;
  bool LooksAt(std::string_view prefix) const { return text_.substr(position_).starts_with(prefix); }
  std::size_t SpaceLength() const;
  // False, and at the comment's start, if a comment never ends.
  bool SkipSpace();
  bool SkipBlockComment();

  TokenKind Scan();
  TokenKind ScanQuoted(TokenKind kind, bool escapes);
  TokenKind ScanDollar();
  TokenKind ScanNumber();
  TokenKind ScanSymbol();
  TokenKind Unterminated();
  void SkipDigits();
  void SkipWord();

  std::string_view text_;
  std::size_t position_ = 0;
};

}  // namespace lochan::sql
