#include "sql/cursor.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "sql/parser.h"

#include "sql/typed_operand.h"

namespace lochan::sql {
namespace {

constexpr Token kNoToken;
// A longer token is left to the quoted line.
constexpr std::size_t kMaxShownBytes = 40;

}  // namespace

const Token& Cursor::Peek(std::size_t ahead) const { return ahead < Size() ? next_[ahead] : kNoToken; }

bool Cursor::LooksAt(std::string_view phrase) const { return Cursor(*this).Accept(phrase); }

bool Cursor::LooksAtQuery() const {
  if (Peek().Is("(")) {
    Cursor rest = *this;
    return rest.TakeGroup().LooksAtQuery() &&
           (rest.AtEnd() || rest.Peek().IsKeyword({"union", "except", "minus", "intersect", "order", "limit",
                                                   "offset", "fetch"}));
  }
  if (Size() < 2 || Peek(1).Is(",")) return false;  // A column that is named like one of these words.
  return LooksAt("VALUES (") || Peek().IsKeyword({"select", "with", "from", "table", "pivot", "pivot_wider",
                                                  "unpivot", "pivot_longer", "summarize"});
}

std::string Cursor::Source() const {
  std::string source;
  std::size_t copied = Offset();
  for (const Token* token = next_; token != end_; ++token) {
    source += script_.substr(copied, token->offset - copied);
    source += token->kind == TokenKind::kParameter ? TypedOperand(*token).value_or(token->Literal())
                                                   : std::string(token->text);
    copied = token->EndOffset();
  }
  return source;
}

const Token& Cursor::Take() {
  if (AtEnd()) FailExpecting("more");
  return *next_++;
}

void Cursor::Skip() {
  if (AtEnd()) FailExpecting("more");
  // The commas of x::MAP<K, V> separate nothing outside it.
  const bool generic = Peek().Is("::") && Peek(1).IsAny({"array", "map", "struct"}) && Peek(2).Is("<");
  next_ += generic ? 2 : next_->length;
  if (generic) SkipAngleBrackets();
}

void Cursor::SkipAngleBrackets() {
  std::size_t depth = 0;
  while (!AtEnd()) {
    if (Peek().Is("<")) ++depth;
    if (Peek().Is(">")) --depth;
    next_ += next_->length;
    if (depth == 0) return;
  }
}

Cursor Cursor::TakeGroup() {
  if (!Peek().Opens()) FailExpecting("(");
  const Token* const opening = std::exchange(next_, next_ + next_->length);
  return {script_, opening + 1, next_ - 1};
}

Cursor Cursor::TakeRest() { return {script_, std::exchange(next_, end_), end_}; }

Cursor Cursor::TakeUntil(const std::function<bool(const Cursor&)>& stops) {
  const Cursor start = *this;
  std::size_t open_cases = 0;
  for (; !AtEnd() && (open_cases > 0 || !stops(*this)); Skip()) {
    if (Peek().IsKeyword({"case"})) ++open_cases;
    if (Peek().IsKeyword({"end"}) && open_cases > 0) --open_cases;
  }
  return Since(start);
}

Cursor Cursor::TakeUntil(Words keywords) {
  return TakeUntil([keywords](const Cursor& at) { return at.Peek().IsKeyword(keywords); });
}

std::vector<Cursor> Cursor::TakeList() {
  std::vector<Cursor> items;
  while (!AtEnd()) {
    items.push_back(TakeUntil({","}));
    if (items.back().AtEnd()) FailExpecting("a value");
    Accept(",");
  }
  return items;
}

bool Cursor::Accept(std::string_view phrase) {
  std::size_t count = 0;
  while (!phrase.empty()) {
    const std::string_view word = phrase.substr(0, phrase.find(' '));
    if (!Peek(count++).Is(word)) return false;
    phrase.remove_prefix(std::min(word.size() + 1, phrase.size()));
  }
  next_ += count;
  return true;
}

bool Cursor::AcceptAny(Words phrases) {
  return std::ranges::any_of(phrases, [this](std::string_view phrase) { return Accept(phrase); });
}

void Cursor::Expect(std::string_view phrase) {
  if (!Accept(phrase)) FailExpecting(phrase);
}

void Cursor::ExpectEnd() const {
  if (!AtEnd()) FailExpecting(end_->kind == TokenKind::kEnd ? "the end of the statement" : end_->text);
}

Cursor Cursor::ExpectGroup() {
  if (!Peek().Is("(")) FailExpecting("(");
  return TakeGroup();
}

std::string Cursor::ExpectIdentifier(std::string_view what) {
  if (!Peek().IsName() || Peek().Value().empty()) FailExpecting(what);
  return Take().Value();
}

Name Cursor::ExpectName(std::string_view what) {
  Name name{.offset = Offset()};
  name.parts.push_back(ExpectIdentifier(what));
  while (Accept(".")) name.parts.push_back(ExpectIdentifier("a name after the dot"));
  return name;
}

std::string Cursor::ExpectString(std::string_view what) {
  if (!Peek().IsString() && !Peek().text.starts_with('"')) FailExpecting(fmt::format("{} in quotes", what));
  return Take().Value();
}

std::int32_t Cursor::ExpectInteger(std::string_view what) {
  const std::string_view digits = Peek().Digits();
  std::int32_t number = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != digits.data() + digits.size()) FailExpecting(what);
  Take();
  return number;
}

void Cursor::ExpectEach(const std::function<void(Cursor&)>& read) {
  Cursor items = ExpectGroup();
  read(items);
  while (items.Accept(",") && !items.AtEnd()) read(items);
  if (!items.AtEnd()) items.FailExpecting("a comma or )");
}

void Cursor::Fail(ErrorCode code, std::string what, std::string next) const {
  // At the end of a script, the end of the last token says more than the blank lines after it.
  const std::size_t offset = next_->text.empty() ? next_->Previous().EndOffset() : next_->offset;
  throw Error(code,
              {.what = std::move(what), .where = DescribePosition(script_, offset), .next = std::move(next)});
}

void Cursor::FailExpecting(std::string_view what) const {
  std::string_view found = next_->text;
  if (next_->kind == TokenKind::kEnd) found = "the end of the statement";
  if (found.size() > kMaxShownBytes || (next_->kind != TokenKind::kEnd && MayHoldSecret(script_)))
    found = "something else";
  Fail(ErrorCode::kSyntax, fmt::format("syntax error: expected {}, but found {}", what, found));
}

void Cursor::Refuse(std::string_view feature, std::string_view way_round) const {
  Fail(ErrorCode::kUnsupported, fmt::format("{} is not supported", feature), std::string(way_round));
}

}  // namespace lochan::sql
