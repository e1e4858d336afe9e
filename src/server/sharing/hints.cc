#include "server/sharing/hints.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <span>

#include "sql/lexer.h"

namespace lochan::server {
namespace {

using nlohmann::json;
using Op = Predicate::Op;
using Tokens = std::span<const sql::Token>;

constexpr int kMaxHintDepth = 100;
constexpr std::size_t kMaxHintBytes = std::size_t{1} << 20;

struct Comparison {
  std::string_view symbol;
  std::string_view json_name;
  Op op;
  Op swapped;
  Op negated;
};

constexpr auto kComparisons = std::to_array<Comparison>({
    {"=", "equal", Op::kIn, Op::kIn, Op::kNotIn},
    {"<>", "<>", Op::kNotIn, Op::kNotIn, Op::kIn},
    {"<", "lessThan", Op::kLess, Op::kGreater, Op::kGreaterOrEqual},
    {"<=", "lessThanOrEqual", Op::kLessOrEqual, Op::kGreaterOrEqual, Op::kGreater},
    {">", "greaterThan", Op::kGreater, Op::kLess, Op::kLessOrEqual},
    {">=", "greaterThanOrEqual", Op::kGreaterOrEqual, Op::kLessOrEqual, Op::kLess},
});

Predicate Unknown() { return {.op = Op::kUnknown}; }

const Field* ColumnNamed(const Schema& schema, const std::string& name) {
  const Field* column = schema.FindColumn(name);
  return column != nullptr && column->type.IsOrdered() ? column : nullptr;
}

Predicate Compared(const Field& column, Op op, const std::string& literal) {
  const std::optional<Value> value = FromText(literal, column.type);
  return value ? Predicate{.op = op, .field = column.id, .values = {*value}} : Unknown();
}

// Its text, if it means the same as a value of the column's type in every engine and time zone.
std::optional<std::string> LiteralFor(Tokens tokens, const Type& type) {
  using enum TypeKind;
  const bool is_negative = tokens.size() == 2 && tokens[0].Is("-");
  if (tokens.size() == 2 && tokens[0].Is("date") && type.kind == kDate) tokens = tokens.subspan(1);
  if (tokens.size() != (is_negative ? 2 : 1)) return std::nullopt;
  const sql::Token& token = tokens.back();
  if (token.kind == sql::TokenKind::kNumber &&
      (type.IsInteger() || type.kind == kDecimal || type.kind == kDouble))
    return (is_negative ? "-" : "") + std::string(token.text);
  const bool is_text =
      token.kind == sql::TokenKind::kString && token.text.find('\\') == std::string_view::npos;
  if (!is_negative && is_text && (type.kind == kString || type.kind == kDate)) return token.Value();
  if (is_negative || type.kind != kBoolean || !token.IsAny({"true", "false"})) return std::nullopt;
  return token.Is("true") ? "true" : "false";
}

Predicate SqlHint(const std::string& text, const Schema& schema) {
  constexpr std::size_t kMaxTokens = 16;
  sql::Lexer lexer(text);
  std::vector<sql::Token> all;
  for (sql::Token token = lexer.Next(); token.kind != sql::TokenKind::kEnd; token = lexer.Next()) {
    if (all.size() == kMaxTokens) return Unknown();
    all.push_back(token);
  }
  Tokens tokens = all;
  while (tokens.size() > 2 && tokens.front().Is("(") && tokens.back().Is(")"))
    tokens = tokens.subspan(1, tokens.size() - 2);
  if (tokens.size() < 3) return Unknown();
  const auto column_at = [&](const sql::Token& token) {
    return token.IsName() ? ColumnNamed(schema, token.Value()) : nullptr;
  };
  const Field* first = column_at(tokens.front());
  if (first != nullptr && tokens[1].Is("is") && tokens.back().Is("null")) {
    if (tokens.size() == 3) return {.op = Op::kIsNull, .field = first->id};
    if (tokens.size() == 4 && tokens[2].Is("not")) return {.op = Op::kNotNull, .field = first->id};
  }
  const Field* column = first != nullptr ? first : column_at(tokens.back());
  const sql::Token& symbol = tokens[first != nullptr ? 1 : tokens.size() - 2];
  const auto* comparison = std::ranges::find(kComparisons, symbol.text, &Comparison::symbol);
  if (column == nullptr || comparison == kComparisons.end()) return Unknown();
  const auto literal = LiteralFor(tokens.subspan(first != nullptr ? 2 : 0, tokens.size() - 2), column->type);
  return literal ? Compared(*column, first != nullptr ? comparison->op : comparison->swapped, *literal)
                 : Unknown();
}

std::string TextOf(const json& node, const char* key) {
  return node.contains(key) && node.at(key).is_string() ? node.at(key).get<std::string>() : "";
}

// Both sides are cast to their stated type, which must therefore be the column's own.
bool IsStatedAs(const json& leaf, const Type& type) {
  using enum TypeKind;
  const std::string stated = TextOf(leaf, "valueType");
  if (type.IsInteger()) return stated == "long" || (stated == "int" && type.kind != kLong);
  constexpr auto kNames = std::to_array<std::pair<TypeKind, std::string_view>>({{kBoolean, "bool"},
                                                                                {kString, "string"},
                                                                                {kDate, "date"},
                                                                                {kFloat, "float"},
                                                                                {kDouble, "double"},
                                                                                {kTimestampTz, "timestamp"}});
  return std::ranges::count(kNames, std::pair<TypeKind, std::string_view>(type.kind, stated)) > 0;
}

Predicate JsonTest(const std::string& op, const json& children, bool is_negated, const Schema& schema) {
  const bool is_swapped = TextOf(children.front(), "op") != "column";
  const json& named = is_swapped ? children.back() : children.front();
  const json& literal = is_swapped ? children.front() : children.back();
  const Field* column =
      TextOf(named, "op") == "column" ? ColumnNamed(schema, TextOf(named, "name")) : nullptr;
  if (column == nullptr) return Unknown();
  if (op == "isNull" && children.size() == 1)
    return {.op = is_negated ? Op::kNotNull : Op::kIsNull, .field = column->id};
  const auto* comparison = std::ranges::find(kComparisons, op, &Comparison::json_name);
  if (comparison == kComparisons.end() || children.size() != 2 || TextOf(literal, "op") != "literal" ||
      !literal.contains("value") || !literal.at("value").is_string() || !IsStatedAs(named, column->type) ||
      !IsStatedAs(literal, column->type))
    return Unknown();
  if (is_swapped) comparison = std::ranges::find(kComparisons, comparison->swapped, &Comparison::op);
  return Compared(*column, is_negated ? comparison->negated : comparison->op, TextOf(literal, "value"));
}

Predicate JsonHint(const json& node, bool is_negated, const Schema& schema, int depth) {
  if (depth > kMaxHintDepth || !node.contains("children")) return Unknown();
  const json& children = node.at("children");
  if (!children.is_array() || children.empty()) return Unknown();
  const std::string op = TextOf(node, "op");
  if (op == "not" && children.size() == 1) return JsonHint(children.front(), !is_negated, schema, depth + 1);
  if (op != "and" && op != "or") return JsonTest(op, children, is_negated, schema);
  std::vector<Predicate> operands;
  operands.reserve(children.size());
  for (const json& child : children) operands.push_back(JsonHint(child, is_negated, schema, depth + 1));
  return (op == "and") != is_negated ? Predicate::And(std::move(operands))
                                     : Predicate::Or(std::move(operands));
}

}  // namespace

Predicate HintedFilter(const std::vector<std::string>& sql_hints, const std::optional<std::string>& json_hint,
                       const Schema& schema) {
  std::size_t bytes = json_hint.value_or("").size();
  for (const std::string& hint : sql_hints) bytes += hint.size() + 1;
  if (bytes > kMaxHintBytes) return Unknown();
  std::vector<Predicate> terms;
  terms.reserve(sql_hints.size() + 1);
  for (const std::string& hint : sql_hints) terms.push_back(SqlHint(hint, schema));
  if (json_hint && !json_hint->empty())
    terms.push_back(JsonHint(json::parse(*json_hint, nullptr, false), false, schema, 0));
  return Predicate::And(std::move(terms));
}

}  // namespace lochan::server
