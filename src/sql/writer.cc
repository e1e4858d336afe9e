#include "sql/writer.h"

#include <cctype>
#include <string>
#include <utility>

namespace lochan::sql {
namespace {

std::string_view GapBefore(const Token& token) {
  const std::size_t length = token.offset - token.Previous().EndOffset();
  return {token.text.data() - length, length};
}

// Whether the engine would read the end of one piece and the start of the next as one token.
bool WouldFuse(char last, char first) {
  const auto sticks = [](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte >= 0x80 || std::isalnum(byte) != 0 || c == '_' || c == '$' || c == '\'' || c == '"';
  };
  return sticks(last) && sticks(first);
}

}  // namespace

void Writer::Copy(const Token& token) {
  if (token.use == WordUse::kName || token.text.starts_with('`')) {
    Replace(token, QuoteName(token.Value()));
  } else if (token.kind == TokenKind::kParameter || (token.IsString() && !token.text.starts_with('\''))) {
    Replace(token, token.Literal());
  } else {
    CopyAsTyped(token);
  }
}

void Writer::Replace(const Token& token, std::string text) {
  StartPiece(token);
  Append(SqlText::From(token.offset, std::move(text)));
}

void Writer::Write(const SqlText& text) {
  Flush();
  Append(text);
}

SqlText Writer::Finish() && {
  Flush();
  return std::move(text_);
}

void Writer::CopyAsTyped(const Token& token) {
  const bool continues = run_last_ == &token.Previous() &&
                         GapBefore(token).find_first_not_of(" \t\r\n") == std::string_view::npos;
  if (!continues) {
    StartPiece(token);
    run_first_ = &token;
  }
  run_last_ = &token;
}

void Writer::StartPiece(const Token& token) {
  Flush();
  if (!token.spaced || text_.Empty() || text_.Text().ends_with(' ') || text_.Text().ends_with('(')) return;
  // Two strings with a line break between them are one.
  const bool joins = token.IsString() && GapBefore(token).find('\n') != std::string_view::npos;
  text_ += joins ? "\n" : " ";
}

void Writer::Append(const SqlText& piece) {
  if (!text_.Empty() && !piece.Empty() && WouldFuse(text_.Text().back(), piece.Text().front())) text_ += " ";
  text_ += piece;
}

void Writer::Flush() {
  if (run_first_ == nullptr) return;
  Append(SqlText::From(run_first_->offset, std::string(run_first_->text.begin(), run_last_->text.end())));
  run_first_ = nullptr;
  run_last_ = nullptr;
}

}  // namespace lochan::sql
