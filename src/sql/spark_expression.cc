// Expressions, by the precedence of Spark's grammar. What comes out is bracketed wherever DuckDB's could
// differ.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "sql/spark_text.h"
#include "sql/spark_translator.h"

namespace lochan::sql {
namespace {

constexpr int kMaxDepth = 100;
// A mean repeats its argument, which so doubles with each level of nesting.
constexpr std::size_t kMaxAggregateBytes = std::size_t{1} << 20;

bool IsString(const Token& token) { return token.kind == TokenKind::kString || token.text.starts_with('"'); }

// Escaped quotes come as WithoutEscapedQuotes leaves them. Spark's releases differ on a doubled quote.
std::string TakeString(Cursor& cursor) {
  std::string_view text = cursor.Peek().text;
  const char mark = text.front();
  if ((mark == 'r' || mark == 'R') && text.find("\\u002") == std::string_view::npos &&
      std::ranges::count(text, '\'') == 2) {
    cursor.Skip();
    return std::string(text.substr(1));
  }
  if (mark != '\'' && mark != '"') RefuseSpark(cursor, "a string with a prefix");
  text = text.substr(1, text.size() - 2);
  std::string value;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == mark) RefuseSpark(cursor, "a doubled quote");
    if (text[i] != '\\') {
      value += text[i];
      continue;
    }
    if (const std::string_view code = text.substr(i + 1, 5); code == "u0027" || code == "u0022") {
      value += code == "u0027" ? '\'' : '"';
      i += code.size();
      continue;
    }
    const std::size_t escape =
        ++i < text.size() ? std::string_view("\\nrt%_").find(text[i]) : std::string_view::npos;
    if (escape == std::string_view::npos) RefuseSpark(cursor, "a backslash in this string");
    if (text[i] == '%' || text[i] == '_') value += '\\';
    value += "\\\n\r\t%_"[escape];
  }
  cursor.Skip();
  return QuoteString(value);
}

std::string TakeInterval(Cursor& cursor) {
  std::string count = cursor.Accept("-") ? "-" : "";
  count += IsString(cursor.Peek()) ? cursor.Take().Value() : std::string(cursor.Take().text);
  std::string unit = ToLower(cursor.Peek().text);
  if (unit.ends_with('s')) unit.pop_back();
  const Words units = {"year", "month", "day", "hour", "minute", "second"};
  if (count.find_first_not_of("-0123456789") != std::string::npos || std::ranges::count(units, unit) == 0)
    RefuseSpark(cursor, "this INTERVAL");
  cursor.Skip();
  return fmt::format("CAST('{} {}' AS INTERVAL)", count, unit);
}

// Empty if none comes next.
std::string_view AcceptComparison(Cursor& cursor) {
  if (cursor.AcceptAny({"<=>", "IS NOT DISTINCT FROM"})) return "IS NOT DISTINCT FROM";
  if (cursor.Accept("IS DISTINCT FROM")) return "IS DISTINCT FROM";
  return cursor.Peek().IsAny({"=", "==", "<>", "!=", "<", "<=", ">", ">="}) ? cursor.Take().text : "";
}

}  // namespace

std::string Guarded(const std::string& value, std::string_view kinds, std::string_view operation) {
  return fmt::format("spark_operand({}, '{}', {})", value, kinds, QuoteString(operation));
}

std::string SparkTranslator::Compared(const Operand& operand) {
  return operand.is_literal ? operand.text : Guarded(operand.text, "idfwsbDtx", "a comparison");
}

std::string SparkTranslator::WholeRowExpression(Cursor cursor) {
  is_of_one_row_ = true;
  std::string text = Expression(cursor);
  RequireEndOfSpark(cursor);
  return text;
}

std::string SparkTranslator::Expression(Cursor& cursor) {
  if (++depth_ > kMaxDepth)
    cursor.Fail(ErrorCode::kLimit, fmt::format("expressions may nest only {} deep", kMaxDepth));
  std::string text = Negation(cursor);
  while (cursor.Peek().IsAny({"and", "or"})) {
    text += fmt::format(" {} ", cursor.Take().text);
    text += Negation(cursor);
  }
  --depth_;
  return text;
}

std::string SparkTranslator::Negation(Cursor& cursor) {
  std::string text;
  while (cursor.Accept("NOT")) text += "NOT ";
  return text + Test(cursor);
}

std::string SparkTranslator::Test(Cursor& cursor) {
  const Operand subject = Sum(cursor);
  if (const std::string_view comparison = AcceptComparison(cursor); !comparison.empty())
    return fmt::format("({} {} {})", Compared(subject), comparison, Compared(Sum(cursor)));
  for (const char* test : {"IS NULL", "IS NOT NULL", "IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE"}) {
    if (cursor.Accept(test)) return fmt::format("({} {})", subject.text, test);
  }
  const std::string negation = cursor.Accept("NOT") ? "NOT " : "";
  if (cursor.Accept("BETWEEN")) {
    const std::string low = Compared(Sum(cursor));
    cursor.Expect("AND");
    return fmt::format("({} {}BETWEEN {} AND {})", Compared(subject), negation, low, Compared(Sum(cursor)));
  }
  if (cursor.Accept("IN")) {
    Cursor choices = cursor.ExpectGroup();
    if (choices.LooksAtQuery())
      return fmt::format("({} {}IN ({}))", Compared(subject), negation, WholeQuery(choices));
    const std::string list = List(choices, &SparkTranslator::Expression);
    RequireEndOfSpark(choices);
    return fmt::format("({} {}IN ({}))", Compared(subject), negation, list);
  }
  if (cursor.Peek().IsAny({"like", "ilike"})) {
    const std::string_view like = cursor.Take().text;
    return fmt::format("({} {}{} {} ESCAPE '\\')", subject.text, negation, like, Sum(cursor).text);
  }
  if (const Cursor at = cursor; cursor.AcceptAny({"RLIKE", "REGEXP"}))
    return fmt::format("({}{})", negation, SparkRegexTest(subject.text, Sum(cursor).text, at));
  if (!negation.empty()) RefuseSpark(cursor);
  return subject.text;
}

SparkTranslator::Operand SparkTranslator::Sum(Cursor& cursor) {
  Operand sum = Product(cursor);
  while (cursor.Peek().IsAny({"+", "-", "||"})) {
    const Cursor at = cursor;
    const std::string_view sign = cursor.Take().text;
    const std::string term = Product(cursor).text;
    sum = {sign == "||" ? SparkScalarCall("concat", {sum.text, term}, at)
                        : fmt::format("({} {} {})", Guarded(sum.text, "idfDt", sign), sign,
                                      Guarded(term, "idfI", sign))};
  }
  return sum;
}

SparkTranslator::Operand SparkTranslator::Product(Cursor& cursor) {
  Operand product = Factor(cursor);
  while (cursor.Peek().IsAny({"*", "/", "%", "div"})) {
    const Token& sign = cursor.Take();
    const std::string right = Factor(cursor).text;
    const std::string_view kinds = sign.Is("*") ? "idf" : "i";
    keeps_types_ = keeps_types_ && !sign.Is("div");
    product = {sign.Is("/")
                   ? fmt::format("spark_quotient({}, {})", product.text, right)
                   : fmt::format("({} {} {})", Guarded(product.text, kinds, sign.text),
                                 sign.Is("div") ? "//" : sign.text, Guarded(right, kinds, sign.text))};
  }
  return product;
}

SparkTranslator::Operand SparkTranslator::Factor(Cursor& cursor) {
  const bool is_negated = !cursor.Accept("+") && cursor.Accept("-");
  Operand operand = Primary(cursor);
  if (cursor.Accept("::")) {
    const Cursor start = cursor;
    cursor.Skip();
    if (cursor.Peek().Is("(")) cursor.Skip();
    operand = {SparkCast(operand.text, cursor.Since(start))};
  }
  if (is_negated) operand.text = "(- " + operand.text + ")";
  return operand;
}

SparkTranslator::Operand SparkTranslator::Primary(Cursor& cursor) {
  const Token& token = cursor.Peek();
  if (IsString(token)) return {TakeString(cursor), true};
  reads_clock_ = reads_clock_ || token.IsAny({"current_date", "current_timestamp"});
  if (token.kind == TokenKind::kNumber || token.kind == TokenKind::kBytes ||
      token.IsAny({"null", "true", "false"}))
    return {std::string(cursor.Take().text), true};
  if (token.Is("(")) {
    Cursor inside = cursor.TakeGroup();
    if (inside.LooksAtQuery()) return {"(" + WholeQuery(inside) + ")"};
    const std::string text = Expression(inside);
    RequireEndOfSpark(inside);
    return {"(" + text + ")"};
  }
  if (token.IsAny({"date", "timestamp", "timestamp_ltz", "timestamp_ntz"}) && IsString(cursor.Peek(1))) {
    const Cursor start = cursor;
    cursor.Skip();
    const Cursor type = cursor.Since(start);
    return {SparkCast(TakeString(cursor), type)};
  }
  if (token.Is("interval") &&
      (cursor.Peek(1).Is("-") || cursor.Peek(1).kind == TokenKind::kNumber || IsString(cursor.Peek(1)))) {
    cursor.Skip();
    return {TakeInterval(cursor)};
  }
  if (cursor.Accept("CASE")) return {Case(cursor)};
  if (token.kind == TokenKind::kWord && cursor.Peek(1).Is("(")) return {Call(cursor)};
  if (token.IsAny({"current_date", "current_timestamp"})) return {std::string(cursor.Take().text)};
  return {Column(cursor)};
}

std::string SparkTranslator::Column(Cursor& cursor) {
  std::string column;
  // The engine would take such a name for its own function, if it found no such column.
  if (is_of_one_row_ && cursor.Peek().Is("user")) {
    column = kRowAlias + std::string(".");
  } else if (cursor.Peek().IsAny({"user", "current_user", "session_user", "current_schema", "current_catalog",
                                  "current_time"})) {
    RefuseSpark(cursor);
  }
  column += Name(cursor);
  while (cursor.Accept(".")) column += "." + Name(cursor);
  return column;
}

std::string SparkTranslator::Case(Cursor& cursor) {
  std::string text = cursor.LooksAt("WHEN") ? "CASE" : "CASE " + Compared({Expression(cursor)});
  while (cursor.Peek().IsAny({"when", "then", "else"})) {
    text += fmt::format(" {} ", cursor.Take().text);
    text += Expression(cursor);
  }
  if (!cursor.Accept("END")) RefuseSpark(cursor);
  return text + " END";
}

std::string SparkTranslator::Cast(Cursor cursor) {
  const std::string value = Expression(cursor);
  if (!cursor.Accept("AS")) RefuseSpark(cursor);
  return SparkCast(value, cursor);
}

std::string SparkTranslator::Call(Cursor& cursor) {
  const Cursor at = cursor;
  const std::string name = ToLower(cursor.Take().text);
  Cursor inside = cursor.TakeGroup();
  if (name == "cast") return Cast(inside);
  if (name == "extract" && inside.Peek(1).Is("from") &&
      inside.Peek().IsAny({"year", "quarter", "month", "day", "hour", "minute"})) {
    const std::string part = ToLower(inside.Take().text);
    inside.Skip();
    const std::string moment = Expression(inside);
    RequireEndOfSpark(inside);
    return SparkScalarCall(part, {moment}, at);
  }
  if (is_of_one_row_ && at.Peek().IsAny({"rand", "randn", "random", "uuid", "monotonically_increasing_id"}))
    at.Fail(ErrorCode::kInvalid, name + " is not deterministic");
  reads_clock_ = reads_clock_ || name == "now" || (name == "unix_timestamp" && inside.AtEnd());
  keeps_types_ = keeps_types_ && !at.Peek().IsAny({"ceil", "ceiling", "floor"});
  if (name == "exists" && inside.LooksAtQuery()) return "EXISTS (" + WholeQuery(inside) + ")";
  if (at.Peek().IsAny({"count",      "sum",        "avg",      "mean",    "min",
                       "max",        "bool_and",   "bool_or",  "stddev",  "stddev_samp",
                       "stddev_pop", "variance",   "var_samp", "var_pop", "row_number",
                       "rank",       "dense_rank", "ntile",    "lag",     "lead"})) {
    if (is_of_one_row_) at.Fail(ErrorCode::kInvalid, "an aggregate is not allowed here");
    return Aggregate(name, inside, cursor);
  }
  std::vector<std::string> arguments;
  while (!inside.AtEnd() && (arguments.empty() || inside.Accept(",")))
    arguments.push_back(Expression(inside));
  RequireEndOfSpark(inside);
  return SparkScalarCall(name, std::move(arguments), at);
}

std::string SparkTranslator::Aggregate(const std::string& name, Cursor arguments, Cursor& cursor) {
  std::string rest = arguments.Accept("DISTINCT") ? "(DISTINCT " : "(";
  if (!arguments.AtEnd()) rest += arguments.Accept("*") ? "*" : Expression(arguments);
  if ((name == "lag" || name == "lead") && arguments.Accept(","))
    rest += ", " + List(arguments, &SparkTranslator::Expression);
  RequireEndOfSpark(arguments);
  rest += ")";
  if (cursor.Accept("FILTER")) {
    Cursor filter = cursor.ExpectGroup();
    filter.Expect("WHERE");
    rest += " FILTER (WHERE " + Expression(filter) + ")";
    RequireEndOfSpark(filter);
  }
  if (cursor.LooksAt("OVER (") && cursor.Accept("OVER")) rest += " OVER (" + Window(cursor.TakeGroup()) + ")";
  if (rest.size() > kMaxAggregateBytes)
    cursor.Fail(ErrorCode::kLimit, "the argument of an aggregate is too long");
  return name == "avg" || name == "mean" ? fmt::format("spark_mean(sum{0}, count{0})", rest) : name + rest;
}

}  // namespace lochan::sql
