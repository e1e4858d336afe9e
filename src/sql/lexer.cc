#include "sql/lexer.h"

#include <algorithm>

#include "base/text.h"

namespace lochan::sql {
namespace {

bool StartsWord(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

bool IsNumberSuffix(std::string_view word) {
  return std::ranges::any_of(Words{"l", "s", "y", "d", "f", "bd"},
                             [word](std::string_view suffix) { return EqualsIgnoreCase(word, suffix); });
}

}  // namespace

Token Lexer::Next() {
  const std::size_t gap = position_;
  const bool closed = SkipSpace();
  Token token{.spaced = position_ != gap, .offset = position_};
  token.kind = closed ? Scan() : Unterminated();
  token.text = text_.substr(token.offset, position_ - token.offset);
  return token;
}

char Lexer::At(std::size_t ahead) const {
  return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
}

// Text pasted from a web page brings Unicode's spaces with it. These are the ones that DuckDB skips.
std::size_t Lexer::SpaceLength() const {
  const char c = At(0);
  if (c == ' ' || (c >= '\t' && c <= '\r')) return 1;
  if (static_cast<unsigned char>(c) < 0x80) return 0;
  if (LooksAt("\u00a0")) return 2;
  const std::string_view next = text_.substr(position_, 3);
  const bool space = (next >= "\u2000" && next <= "\xe2\x80\x8f") || next == "\u202f" || next == "\u205f" ||
                     next == "\u2060" || next == "\u3000" || next == "\ufeff";
  return space ? 3 : 0;
}

bool Lexer::SkipSpace() {
  while (true) {
    if (const std::size_t length = SpaceLength(); length > 0) {
      position_ += length;
    } else if (LooksAt("--")) {
      position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
    } else if (!LooksAt("/*")) {
      return true;
    } else if (!SkipBlockComment()) {
      return false;
    }
  }
}

bool Lexer::SkipBlockComment() {
  std::size_t depth = 0;
  for (std::size_t at = position_; at < text_.size(); ++at) {
    const std::string_view pair = text_.substr(at, 2);
    if (pair != "/*" && pair != "*/") continue;
    depth = pair == "/*" ? depth + 1 : depth - 1;
    ++at;
    if (depth == 0) {
      position_ = at + 1;
      return true;
    }
  }
  return false;
}

TokenKind Lexer::Scan() {
  if (position_ == text_.size()) return TokenKind::kEnd;
  const char c = At(0);
  if (c == '\'') return ScanQuoted(TokenKind::kString, false);
  if (c == '"' || c == '`') return ScanQuoted(TokenKind::kQuotedName, false);
  if (c == '$') return ScanDollar();
  if (IsDigit(c) || (c == '.' && IsDigit(At(1)))) return ScanNumber();
  if (!StartsWord(c)) return ScanSymbol();
  if (At(1) == '\'' && std::string_view("eErRxX").find(c) != std::string_view::npos) {
    ++position_;
    return ScanQuoted(c == 'x' || c == 'X' ? TokenKind::kBytes : TokenKind::kString, c == 'e' || c == 'E');
  }
  SkipWord();
  return TokenKind::kWord;
}

TokenKind Lexer::ScanQuoted(TokenKind kind, bool escapes) {
  const char mark = text_[position_++];
  while (position_ < text_.size()) {
    const char c = text_[position_++];
    if (c == mark && At(0) != mark) return kind;
    if (c == mark || (escapes && c == '\\')) ++position_;
  }
  return Unterminated();
}

TokenKind Lexer::ScanDollar() {
  std::size_t last = 1;
  while (StartsWord(At(last)) || (last > 1 && IsDigit(At(last)))) ++last;
  if (At(last) != '$') return ScanSymbol();
  const std::string_view tag = text_.substr(position_, last + 1);
  const std::size_t closing = text_.find(tag, position_ + tag.size());
  if (closing == std::string_view::npos) return Unterminated();
  position_ = closing + tag.size();
  return TokenKind::kString;
}

TokenKind Lexer::ScanNumber() {
  SkipDigits();
  if (At(0) == '.') {
    ++position_;
    SkipDigits();
  }
  const std::size_t exponent = At(1) == '+' || At(1) == '-' ? 2 : 1;
  if ((At(0) == 'e' || At(0) == 'E') && IsDigit(At(exponent))) {
    position_ += exponent;
    SkipDigits();
  }
  const std::size_t digits_end = position_;
  SkipWord();
  if (!IsNumberSuffix(text_.substr(digits_end, position_ - digits_end))) position_ = digits_end;
  return TokenKind::kNumber;
}

// Only the operators that a parser asks about are whole. The others reach the engine as typed all the same,
// and `>>` must be two tokens to close two types.
TokenKind Lexer::ScanSymbol() {
  for (const std::string_view symbol : {"<=>", "::", ":=", "=>", "->", "<=", ">=", "<>", "!=", "==", "||"}) {
    if (At(0) == symbol.front() && LooksAt(symbol)) {
      position_ += symbol.size();
      return TokenKind::kSymbol;
    }
  }
  ++position_;
  return TokenKind::kSymbol;
}

TokenKind Lexer::Unterminated() {
  position_ = text_.size();
  return TokenKind::kUnterminated;
}

void Lexer::SkipDigits() {
  while (IsDigit(At(0))) position_ += At(1) == '_' && IsDigit(At(2)) ? 2 : 1;
}

void Lexer::SkipWord() {
  while ((StartsWord(At(0)) || IsDigit(At(0)) || At(0) == '$') && SpaceLength() == 0) ++position_;
}

}  // namespace lochan::sql
