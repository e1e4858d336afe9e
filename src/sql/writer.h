// Builds SQL for the engine out of the user's tokens and text of our own. One thread at a time.
#pragma once

#include <cstddef>
#include <string_view>

#include "sql/sql_text.h"
#include "sql/token.h"

namespace lochan::sql {

// Tokens that are copied in order, with only plain white space between them, become one piece with one
// origin. Comments are dropped.
class Writer {
 public:
  // As typed, but for quoting: names and strings are always in the engine's plain quotes.
  void Copy(const Token& token);
  // Text in place of a token.
  void Replace(const Token& token, std::string text);
  void Write(const SqlText& text);

  SqlText Finish() &&;

 private:
  void CopyAsTyped(const Token& token);
  void StartPiece(const Token& token);
  void Append(const SqlText& piece);
  void Flush();

  SqlText text_;
  // The tokens that are copied but not yet in `text_`.
  const Token* run_first_ = nullptr;
  const Token* run_last_ = nullptr;
};

}  // namespace lochan::sql
