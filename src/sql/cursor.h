// A run of a statement's tokens, read from the front. A cheap value that borrows the tokens and the script:
// copy it to look ahead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "lochan/error.h"
#include "sql/statement.h"
#include "sql/token.h"

namespace lochan::sql {

// A phrase is words and symbols with one space between them: "IF NOT EXISTS". Methods named Accept take
// something if it is there. Those named Expect throw kSyntax if it is not; `what` describes it in that error.
class Cursor {
 public:
  // Over all of what Tokenize gave.
  Cursor(std::string_view script, const std::vector<Token>& tokens)
      : Cursor(script, &tokens[1], &tokens.back()) {}

  bool AtEnd() const { return next_ == end_; }
  std::size_t Size() const { return static_cast<std::size_t>(end_ - next_); }
  std::size_t Offset() const { return next_->offset; }
  // Past the end, a kEnd.
  const Token& Peek(std::size_t ahead = 0) const;
  bool LooksAt(std::string_view phrase) const;
  // Whether a query comes next, in brackets or not.
  bool LooksAtQuery() const;
  // Whether all that is left is one pair of round brackets.
  bool IsGroup() const { return Peek().Is("(") && Peek().length == Size(); }
  // The text that is left, as typed, with its parameters filled in.
  std::string Source() const;

  const Token& Take();
  // Passes one token, or all of a bracket.
  void Skip();
  // What is inside the bracket that comes next.
  Cursor TakeGroup();
  Cursor TakeRest();
  // Up to the first token outside brackets and CASE at which `stops` holds, or else to the end.
  Cursor TakeUntil(const std::function<bool(const Cursor&)>& stops);
  Cursor TakeUntil(Words keywords);
  // The rest, cut at its commas. A last comma is allowed, as it is in DuckDB.
  std::vector<Cursor> TakeList();
  // What has been taken since this cursor was `earlier`.
  Cursor Since(const Cursor& earlier) const { return {script_, earlier.next_, next_}; }
  Cursor WithoutLast(std::size_t count) const { return {script_, next_, end_ - count}; }
  // The last `count` tokens, or all if there are fewer.
  Cursor Last(std::size_t count) const { return {script_, count < Size() ? end_ - count : next_, end_}; }

  bool Accept(std::string_view phrase);
  bool AcceptAny(Words phrases);
  void Expect(std::string_view phrase);
  void ExpectEnd() const;
  Cursor ExpectGroup();
  std::string ExpectIdentifier(std::string_view what);
  Name ExpectName(std::string_view what);
  // In single or double quotes, or a parameter.
  std::string ExpectString(std::string_view what);
  std::int32_t ExpectInteger(std::string_view what);
  // `(a, b)`, each item read by `read`.
  void ExpectEach(const std::function<void(Cursor&)>& read);

  // Each points at the next token.
  [[noreturn]] void Fail(ErrorCode code, std::string what, std::string next = {}) const;
  [[noreturn]] void FailExpecting(std::string_view what) const;
  [[noreturn]] void Refuse(std::string_view feature, std::string_view way_round = {}) const;

 private:
  Cursor(std::string_view script, const Token* next, const Token* end)
      : script_(script), next_(next), end_(end) {}

  void SkipAngleBrackets();

  std::string_view script_;
  const Token* next_;
  const Token* end_;
};

}  // namespace lochan::sql
