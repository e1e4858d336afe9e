#include "catalog/foreign/share/json_hint.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/utf8.h"
#include "formats/delta/partition_values.h"

namespace lochan::share {
namespace {

// Null stands for a term that cannot be said.
using nlohmann::json;
using Op = Predicate::Op;

constexpr std::size_t kMaxValues = 100;
constexpr std::size_t kMaxHintBytes = std::size_t{64} << 10;

// Not of floats, since servers differ on NaN.
const char* ValueType(TypeKind kind) {
  switch (kind) {
    case TypeKind::kBoolean: return "bool";
    case TypeKind::kInt: return "int";
    case TypeKind::kLong: return "long";
    case TypeKind::kString: return "string";
    case TypeKind::kDate: return "date";
    case TypeKind::kTimestampTz: return "timestamp";
    default: return nullptr;
  }
}

json Node(const char* op, std::vector<json> children) {
  return {{"op", op}, {"children", std::move(children)}};
}
json Negated(const json& term) { return term.is_null() ? term : Node("not", std::vector<json>(1, term)); }

json Joined(Op op, std::vector<json> terms) {
  const std::size_t unsaid = std::erase_if(terms, [](const json& term) { return term.is_null(); });
  if (terms.empty() || (op == Op::kOr && unsaid > 0)) return nullptr;
  if (terms.size() == 1) return terms.front();
  return Node(op == Op::kOr ? "or" : "and", std::move(terms));
}

json TestOf(const Predicate& test, const Field& column, const char* type) {
  const json named = {{"op", "column"}, {"name", column.name}, {"valueType", type}};
  const auto compared = [&](const char* op, const Value& value) {
    const std::string text = ToText(value, column.type);
    if (!IsUtf8(text) || !delta::HasPlainYear(value, column.type)) return json();
    const json literal = {{"op", "literal"}, {"value", text}, {"valueType", type}};
    return Node(op, {named, literal});
  };
  const auto is_null = [&] { return Node("isNull", std::vector<json>(1, named)); };
  std::vector<json> terms;
  switch (test.op) {
    case Op::kIsNull: return is_null();
    case Op::kNotNull: return Negated(is_null());
    case Op::kLess: return compared("lessThan", test.values.at(0));
    case Op::kLessOrEqual: return compared("lessThanOrEqual", test.values.at(0));
    case Op::kGreater: return compared("greaterThan", test.values.at(0));
    case Op::kGreaterOrEqual: return compared("greaterThanOrEqual", test.values.at(0));
    case Op::kIn:
    case Op::kNotIn:
      for (const Value& value : test.values) terms.push_back(compared("equal", value));
      if (test.op == Op::kNotIn) std::ranges::transform(terms, terms.begin(), Negated);
      return Joined(test.op == Op::kIn ? Op::kOr : Op::kAnd, std::move(terms));
    default: return nullptr;
  }
}

json TermOf(const Predicate& filter, const Schema& schema) {
  if (filter.op == Op::kAnd || filter.op == Op::kOr) {
    std::vector<json> terms;
    terms.reserve(filter.operands.size());
    for (const Predicate& operand : filter.operands) terms.push_back(TermOf(operand, schema));
    return Joined(filter.op, std::move(terms));
  }
  const auto column = std::ranges::find(schema.columns, filter.field, &Field::id);
  if (!filter.IsTest() || column == schema.columns.end() || filter.values.size() > kMaxValues) return nullptr;
  const char* type = ValueType(column->type.kind);
  return type == nullptr ? json() : TestOf(filter, *column, type);
}

}  // namespace

std::string JsonHint(const Predicate& filter, const Schema& schema) {
  const json term = TermOf(filter, schema);
  std::string text = term.is_null() ? "" : term.dump();
  return text.size() <= kMaxHintBytes ? text : "";
}

}  // namespace lochan::share
