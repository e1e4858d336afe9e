#include "sql/respeller.h"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "base/text.h"
#include "sql/respell.h"
#include "sql/statements.h"
#include "sql/typed_operand.h"
#include "sql/types.h"

namespace lochan::sql {
namespace {

constexpr std::string_view kSuffixLetters = "lLsSyYdDfFbB";

bool HasSuffix(const Token& token) {
  return token.kind == TokenKind::kNumber && kSuffixLetters.find(token.text.back()) != std::string_view::npos;
}

// 1L, 1.5D and their kin. The sign is part of the literal, or the least BIGINT would overflow.
std::string TypedNumber(std::string_view sign, std::string_view text) {
  const std::size_t digits = text.find_first_of(kSuffixLetters);
  const std::string number = fmt::format("{}{}", sign, text.substr(0, digits));
  const std::string suffix = ToUpper(text.substr(digits));
  if (suffix == "BD") {
    return number.find_first_of(".eE") == std::string::npos
               ? fmt::format("CAST({} AS DECIMAL({},0))", number, digits)
               : fmt::format("({})", number);
  }
  std::string_view type = "BIGINT";
  if (suffix == "S") type = "SMALLINT";
  if (suffix == "Y") type = "TINYINT";
  if (suffix == "D") type = "DOUBLE";
  if (suffix == "F") type = "FLOAT";
  return fmt::format("CAST({} AS {})", number, type);
}

bool StartsOperand(const Token& token) {
  if (token.kind == TokenKind::kSymbol) return token.IsAny({"(", "-", "+"});
  if (token.use == WordUse::kKeyword)
    return token.IsAny({"cast", "try_cast", "null", "case", "left", "right"});
  return token.kind != TokenKind::kEnd;
}

// DuckDB takes no keyword as an alias without AS, not even `name` or `value`; quoted, it takes any word.
bool IsBareAlias(const Cursor& cursor) {
  const Token& word = cursor.Peek();
  if (word.kind != TokenKind::kWord || word.use != WordUse::kUnreserved) return false;
  if (!word.Previous().EndsOperand() || word.IsAny({"export_state", "within"})) return false;
  return cursor.Size() == 1 || cursor.Peek(1).IsKeyword({",", "from", "where", "group", "order", "limit",
                                                         "union", "intersect", "except"});
}

// An amount and its unit: -1 DAY, '2' HOURS or (n) DAY.
bool LooksAtIntervalPart(Cursor cursor) {
  cursor.Accept("-");
  const Token& amount = cursor.Peek();
  if (!amount.IsString() && amount.Digits().empty() && !amount.Is("(")) return false;
  return IsIntervalUnit(cursor.Peek(amount.length));
}

Cursor TakeIntervalPart(Cursor& cursor) {
  const Cursor start = cursor;
  cursor.Accept("-");
  cursor.Skip();
  if (IsIntervalUnit(cursor.Peek())) cursor.Take();
  if (IsIntervalUnit(cursor.Peek(1)) && cursor.Accept("TO")) cursor.Take();
  return cursor.Since(start);
}

void SkipOperand(Cursor& cursor) {
  while (cursor.AcceptAny({"-", "+"})) {
  }
  if (!StartsOperand(cursor.Peek())) cursor.FailExpecting("a value");
  if (cursor.Accept("INTERVAL")) {
    TakeIntervalPart(cursor);
    while (cursor.Peek().kind == TokenKind::kNumber && LooksAtIntervalPart(cursor)) TakeIntervalPart(cursor);
  } else if (cursor.Accept("CASE")) {
    cursor.TakeUntil({"end"});
    cursor.Expect("END");
  } else if (cursor.Peek().IsName()) {
    cursor.ExpectName("a value");
    cursor.AcceptAny({"WITH TIME ZONE", "WITHOUT TIME ZONE"});
    if (cursor.Peek().Is("(") || cursor.Peek().IsString()) cursor.Skip();
  } else {
    cursor.Skip();
  }
  while (cursor.Peek().IsAny({"[", "::"})) {
    if (cursor.Accept("::")) {
      ParseType(cursor, TypePlace::kCast);
    } else {
      cursor.Skip();
    }
  }
}

// Whether a colon is Spark's, as in v:device.os, and not that of a slice, a struct, a lambda or an alias.
bool StartsVariantPath(const Token& colon) {
  const Token& next = colon.Next();
  if (!colon.Is(":") || colon.spaced || next.spaced ||
      !(colon.Previous().IsName() || colon.Previous().Is(")")))
    return false;
  if (!next.Is("[") && (!next.IsName() || next.Next().Is("("))) return false;
  const Token* before = &colon.Previous();
  while (before->IsName() && before->Previous().Is(",")) before = &before->Previous().Previous();
  if (before->Previous().Is("lambda")) return false;
  int depth = 0;
  for (before = &colon; before->kind != TokenKind::kEnd; before = &before->Previous()) {
    if (before->Closes()) ++depth;
    if (before->Opens() && depth-- == 0) return before->Is("(");
  }
  return true;
}

}  // namespace

bool HasZone(std::string_view timestamp) {
  const std::size_t time = timestamp.find(':');
  return time != std::string_view::npos &&
         timestamp.find_first_not_of("0123456789:. ", time) != std::string_view::npos;
}

Cursor TakeArithmetic(Cursor& cursor) {
  const Cursor start = cursor;
  SkipOperand(cursor);
  while (cursor.AcceptAny({"+", "-", "*", "/ /", "/", "%", "||", "AT TIME ZONE"})) SkipOperand(cursor);
  return cursor.Since(start);
}

// Where a query stands, at one depth of brackets.
struct Respeller::Clause {
  enum class Kind : std::uint8_t { kOther, kSelect, kFrom };

  Kind kind = Kind::kOther;
  bool table_is_due = false;

  // Notes the token that is about to be respelled.
  void Pass(const Cursor& cursor) {
    const Token& token = cursor.Peek();
    if (token.Is(",")) {
      table_is_due = kind == Kind::kFrom;
    } else if (token.use != WordUse::kKeyword) {
      return;
    } else if (LooksAtFromClause(cursor)) {
      *this = {.kind = Kind::kFrom, .table_is_due = true};
    } else if (token.Is("select")) {
      kind = Kind::kSelect;
    } else if (cursor.LooksAt("USING SAMPLE") ||
               token.IsAny({"where", "group", "having", "window", "qualify", "order", "limit", "offset",
                            "fetch", "union", "intersect", "except"})) {
      // WITHIN GROUP and * EXCEPT are parts of a select list.
      if (!token.Previous().Is("within") && !(token.Is("except") && token.Previous().Is("*")))
        kind = Kind::kOther;
    } else if (token.IsAny({"pivot", "pivot_wider", "unpivot", "pivot_longer"})) {
      table_is_due = kind != Kind::kFrom;
    } else {
      table_is_due = token.IsAny({"join", "table", "summarize"});
    }
  }
};

void Respeller::Respell(Cursor cursor, Context context) {
  Clause clause;
  if (context == Context::kTables) clause = {.kind = Clause::Kind::kFrom, .table_is_due = true};
  while (!cursor.AtEnd()) {
    if (RespellInClause(cursor, clause)) continue;
    if (context != Context::kKeywordArguments) clause.Pass(cursor);
    RespellNext(cursor);
  }
}

void Respeller::RespellGroup(Cursor& cursor, Context context) {
  const Token& opening = cursor.Peek();
  const Token& closing = cursor.Peek(opening.length - 1);
  const Cursor inside = cursor.TakeGroup();
  out_.Copy(opening);
  if (opening.Is("(") && LooksAtShow(inside)) {
    out_.Write(RespellShow(inside));
  } else {
    Respell(inside, inside.LooksAtQuery() ? Context::kAny : context);
  }
  out_.Copy(closing);
}

bool Respeller::RespellInClause(Cursor& cursor, Clause& clause) {
  if (clause.table_is_due && cursor.Peek(1).Is(":") && cursor.Peek().IsName()) {  // FROM alias: table
    out_.Copy(cursor.Take());
    out_.Copy(cursor.Take());
    return true;
  }
  if (std::exchange(clause.table_is_due, false) && RespellTable(cursor, *this)) return true;
  if (RespellDistribution(cursor)) {
    clause = {};
    return true;
  }
  if (clause.kind == Clause::Kind::kFrom) return RespellLateralView(cursor, *this);
  if (clause.kind != Clause::Kind::kSelect || !IsBareAlias(cursor)) return false;
  const Token& alias = cursor.Take();
  out_.Replace(alias, QuoteName(alias.text));
  return true;
}

// Spark's clauses that spread rows over a cluster and sort each share. One machine has one share.
bool Respeller::RespellDistribution(Cursor& cursor) {
  const Token& token = cursor.Peek();
  if (token.use != WordUse::kKeyword || !cursor.AcceptAny({"DISTRIBUTE BY", "CLUSTER BY", "SORT BY"}))
    return false;
  const bool opens_window = token.Previous().Is("(");
  if (token.Is("distribute") && !opens_window) {
    cursor.TakeUntil({"sort", "limit", "offset", "union", "intersect", "except"});
  } else {
    out_.Replace(token, opens_window && !token.Is("sort") ? "PARTITION BY " : "ORDER BY ");
  }
  return true;
}

void Respeller::RespellNext(Cursor& cursor) {
  if (cursor.Peek().Opens()) {
    RespellGroup(cursor);
  } else if (!RespellLiteral(cursor) && !RespellOperator(cursor) && !RespellCall(cursor, *this)) {
    out_.Copy(cursor.Take());
  }
}

bool Respeller::RespellLiteral(Cursor& cursor) {
  const Token& token = cursor.Peek();
  if (HasSuffix(token)) {
    out_.Replace(cursor.Take(), TypedNumber("", token.text));
  } else if (token.Is("-") && HasSuffix(cursor.Peek(1)) && !token.Previous().EndsOperand()) {
    cursor.Take();
    out_.Replace(token, TypedNumber("-", cursor.Take().text));
  } else if (token.kind == TokenKind::kBytes) {
    const std::string digits = token.Value();
    if (digits.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
      cursor.FailExpecting("hexadecimal digits");
    }
    out_.Replace(cursor.Take(), fmt::format("unhex('{}')", digits));
  } else if (const auto typed = TypedOperand(token)) {
    out_.Replace(cursor.Take(), *typed);
  } else if (token.Is("timestamp") && cursor.Peek(1).IsString() && HasZone(cursor.Peek(1).Value())) {
    out_.Replace(cursor.Take(), "TIMESTAMPTZ");
  } else if (token.IsAny({"timestamp_ntz", "timestamp_ltz"}) && cursor.Peek(1).IsString()) {
    out_.Replace(token, ParseType(cursor, TypePlace::kCast).Text());
  } else {
    return RespellInterval(cursor);
  }
  return true;
}

// Takes the units too, so that they are not mistaken for an alias. Spark's INTERVAL 1 DAY 2 HOURS is a sum.
bool Respeller::RespellInterval(Cursor& cursor) {
  Cursor rest = cursor;
  if (!rest.Accept("INTERVAL") || !LooksAtIntervalPart(rest)) return false;
  std::vector<Cursor> parts = {TakeIntervalPart(rest)};
  while (rest.Peek().kind == TokenKind::kNumber && LooksAtIntervalPart(rest)) {
    parts.push_back(TakeIntervalPart(rest));
  }
  if (parts.size() == 1 && !parts[0].Peek().Is("-")) {
    out_.Copy(cursor.Take());
    Respell(parts[0]);
  } else {
    out_.Replace(cursor.Peek(), "(");
    for (Cursor& part : parts) {
      out_.Write(&part == parts.data() ? "" : " + ");
      out_.Write(part.Accept("-") ? "-INTERVAL " : "INTERVAL ");
      Respell(part);
    }
    out_.Write(")");
  }
  cursor = rest;
  return true;
}

bool Respeller::RespellOperator(Cursor& cursor) {
  const Token& token = cursor.Peek();
  // In x[a::2] the colons belong to a slice.
  if (token.Is("::") && cursor.Peek(1).IsName()) {
    out_.Copy(cursor.Take());
    out_.Write(ParseType(cursor, TypePlace::kCast));
    return true;
  }
  if (StartsVariantPath(token)) {
    cursor.Take();
    out_.Replace(token, cursor.Peek().IsName() ? "[" + QuoteString(cursor.Take().Value()) + "]" : "");
    return true;
  }
  if (token.Is("<=>")) {
    out_.Replace(cursor.Take(), token.spaced ? "IS NOT DISTINCT FROM " : " IS NOT DISTINCT FROM ");
    return true;
  }
  return token.kind == TokenKind::kWord && RespellWordOperator(cursor);
}

bool Respeller::RespellWordOperator(Cursor& cursor) {
  const Token& token = cursor.Peek();
  const Token& before = token.Previous();
  const bool infix =
      (before.Is("not") ? before.Previous() : before).EndsOperand() && StartsOperand(cursor.Peek(1));
  if (infix && token.IsAny({"rlike", "regexp"})) {
    // SIMILAR TO must match the whole text, and RLIKE any part of it.
    out_.Replace(cursor.Take(), "SIMILAR TO ('(?s:.*)(?:' || (");
    Respell(TakeArithmetic(cursor));
    out_.Write(") || ')(?s:.*)')");
  } else if (infix && token.Is("div") && !before.Is("not") &&
             (cursor.Peek(1).spaced || !cursor.Peek(1).Is("("))) {
    // DuckDB's // binds as tightly, but keeps the fraction of a decimal. A struct chooses our own.
    out_.Replace(cursor.Take(), "// {divisor: ");
    const Cursor start = cursor;
    SkipOperand(cursor);
    Respell(cursor.Since(start));
    out_.Write("}");
  } else if (cursor.LooksAt("MINUS SELECT") && before.EndsOperand()) {
    out_.Replace(cursor.Take(), "EXCEPT");
  } else if (before.Is("*") && cursor.LooksAt("EXCEPT (") && cursor.Peek(2).IsName() &&
             cursor.Peek(2).use != WordUse::kKeyword && !cursor.Peek(2).Is("values")) {
    out_.Replace(cursor.Take(), "EXCLUDE");
  } else if (cursor.LooksAt("LEFT SEMI JOIN") || cursor.LooksAt("LEFT ANTI JOIN")) {
    cursor.Take();
  } else {
    return false;
  }
  return true;
}

}  // namespace lochan::sql
