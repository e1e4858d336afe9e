#include "engine/duck/filters.h"

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/function/scalar/struct_utils.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "engine/duck/box_tests.h"
#include "engine/duck/types.h"
#include "engine/spatial/extent.h"
#include "table/calendar.h"

namespace lochan::engine {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalTypeId;
using Op = Predicate::Op;

// More than any time zone, and the loss of the time of day, can move a value that is cast.
constexpr std::int64_t kCastSlackDays = 2;

// Whether a term stands under an odd number of NOTs.
enum class Sense : std::uint8_t { kPlain, kNegated };

Sense Flip(Sense sense) { return sense == Sense::kPlain ? Sense::kNegated : Sense::kPlain; }
Predicate Constant(bool passes) { return {.op = passes ? Op::kTrue : Op::kFalse}; }
Predicate Unknown() { return {.op = Op::kUnknown}; }

Predicate AllOf(std::vector<Predicate> terms, Sense sense) {
  return sense == Sense::kPlain ? Predicate::And(std::move(terms)) : Predicate::Or(std::move(terms));
}

Op Negate(Op op) {
  switch (op) {
    case Op::kIn: return Op::kNotIn;
    case Op::kNotIn: return Op::kIn;
    case Op::kLess: return Op::kGreaterOrEqual;
    case Op::kLessOrEqual: return Op::kGreater;
    case Op::kGreater: return Op::kLessOrEqual;
    default: return Op::kLess;
  }
}

std::optional<Op> ComparisonOp(ExpressionType comparison) {
  switch (comparison) {
    case ExpressionType::COMPARE_EQUAL: return Op::kIn;
    case ExpressionType::COMPARE_NOTEQUAL: return Op::kNotIn;
    case ExpressionType::COMPARE_LESSTHAN: return Op::kLess;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO: return Op::kLessOrEqual;
    case ExpressionType::COMPARE_GREATERTHAN: return Op::kGreater;
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return Op::kGreaterOrEqual;
    default: return std::nullopt;
  }
}

// Zero for a type that is no date or timestamp.
std::int64_t UnitsPerDay(const duckdb::LogicalType& type) {
  if (type.id() == LogicalTypeId::DATE) return 1;
  if (type.id() == LogicalTypeId::TIMESTAMP_NS) return kMicrosPerDay * kNanosPerMicro;
  return IsMoment(type) ? kMicrosPerDay : 0;
}

bool IsInfinite(const duckdb::Value& value) {
  if (UnitsPerDay(value.type()) == 0) return false;
  if (value.type().id() == LogicalTypeId::DATE)
    return !duckdb::Value::IsFinite(value.GetValueUnsafe<duckdb::date_t>());
  return !duckdb::Value::IsFinite(value.GetValueUnsafe<duckdb::timestamp_t>());
}

const duckdb::BoundFunctionExpression* CallOf(const Expression& expression, std::string_view function) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return nullptr;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  return call.function.name == function ? &call : nullptr;
}

// Null if the expression is no cast.
const Expression* OperandOfCast(const Expression& expression) {
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_CAST)
    return expression.Cast<duckdb::BoundCastExpression>().child.get();
  const auto* call = CallOf(expression, "lochan_cast");
  return call != nullptr ? call->children[0].get() : nullptr;
}

class Translator {
 public:
  // `columns` says which of the table's columns each binding of the scan stands for.
  Translator(duckdb::ClientContext& context, const Schema& schema, duckdb::idx_t table_index,
             std::vector<duckdb::column_t> columns)
      : context_(context), schema_(schema), table_index_(table_index), columns_(std::move(columns)) {}

  Predicate Translate(const Expression& term, Sense sense) const {
    if (const auto constant = Fold(term)) {
      return Constant(!constant->IsNull() && constant->GetValue<bool>() == (sense == Sense::kPlain));
    }
    if (const Field* flag = FieldOf(term); flag != nullptr && flag->type.kind == TypeKind::kBoolean) {
      return {.op = Op::kIn, .field = flag->id, .values = {sense == Sense::kPlain}};
    }
    switch (term.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONJUNCTION:
        return Conjunction(term.Cast<duckdb::BoundConjunctionExpression>(), sense);
      case ExpressionClass::BOUND_BETWEEN: return Between(term.Cast<duckdb::BoundBetweenExpression>(), sense);
      case ExpressionClass::BOUND_OPERATOR:
        return Operator(term.Cast<duckdb::BoundOperatorExpression>(), sense);
      case ExpressionClass::BOUND_FUNCTION: {
        const auto& call = term.Cast<duckdb::BoundFunctionExpression>();
        return IsBoxTest(call) && sense == Sense::kPlain ? MeetsBox(call, 0) : Prefix(call, sense);
      }
      case ExpressionClass::BOUND_COMPARISON: {
        const auto& comparison = term.Cast<duckdb::BoundComparisonExpression>();
        return Comparison(*comparison.left, term.GetExpressionType(), *comparison.right, sense);
      }
      default: return Unknown();
    }
  }

 private:
  std::optional<duckdb::Value> Fold(const Expression& expression) const {
    duckdb::Value value;
    if (expression.IsFoldable() &&
        duckdb::ExpressionExecutor::TryEvaluateScalar(context_, expression, value)) {
      return value;
    }
    return std::nullopt;
  }

  // The column, or field of a struct column, that the expression reads. Null if it does anything else.
  const Field* FieldOf(const Expression& expression) const {
    if (expression.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
      const duckdb::ColumnBinding binding = expression.Cast<duckdb::BoundColumnRefExpression>().binding;
      if (binding.table_index != table_index_) return nullptr;
      const duckdb::column_t column = columns_.at(binding.column_index);
      return column < schema_.columns.size() ? &schema_.columns[column] : nullptr;
    }
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return nullptr;
    const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
    if (call.function.name != "struct_extract" && call.function.name != "struct_extract_at") return nullptr;
    const Field* parent = FieldOf(*call.children[0]);
    if (parent == nullptr || parent->type.kind != TypeKind::kStruct) return nullptr;
    return &parent->type.children.at(call.bind_info->Cast<duckdb::StructExtractBindData>().index);
  }

  const Field* LeafOf(const Expression& expression) const {
    const Field* field = FieldOf(expression);
    return field != nullptr && !field->type.IsNested() ? field : nullptr;
  }

  Predicate Conjunction(const duckdb::BoundConjunctionExpression& conjunction, Sense sense) const {
    std::vector<Predicate> terms;
    for (const auto& child : conjunction.children) terms.push_back(Translate(*child, sense));
    const bool is_and = conjunction.GetExpressionType() == ExpressionType::CONJUNCTION_AND;
    return AllOf(std::move(terms), is_and ? sense : Flip(sense));
  }

  Predicate Between(const duckdb::BoundBetweenExpression& between, Sense sense) const {
    return AllOf({Comparison(*between.input, between.LowerComparisonType(), *between.lower, sense),
                  Comparison(*between.input, between.UpperComparisonType(), *between.upper, sense)},
                 sense);
  }

  Predicate Operator(const duckdb::BoundOperatorExpression& term, Sense sense) const {
    switch (term.GetExpressionType()) {
      case ExpressionType::OPERATOR_NOT: return Translate(*term.children[0], Flip(sense));
      case ExpressionType::OPERATOR_IS_NULL: return IsNullTest(*term.children[0], sense);
      case ExpressionType::OPERATOR_IS_NOT_NULL: return IsNullTest(*term.children[0], Flip(sense));
      case ExpressionType::COMPARE_IN: return InList(term, sense);
      case ExpressionType::COMPARE_NOT_IN: return InList(term, Flip(sense));
      default: return Unknown();
    }
  }

  Predicate IsNullTest(const Expression& operand, Sense sense) const {
    const Field* field = LeafOf(operand);
    if (field == nullptr) return Unknown();
    return {.op = sense == Sense::kPlain ? Op::kIsNull : Op::kNotNull, .field = field->id};
  }

  Predicate InList(const duckdb::BoundOperatorExpression& term, Sense sense) const {
    const Field* field = LeafOf(*term.children[0]);
    if (field == nullptr) return Unknown();
    Predicate test{.op = sense == Sense::kPlain ? Op::kIn : Op::kNotIn, .field = field->id};
    for (std::size_t i = 1; i < term.children.size(); ++i) {
      const auto member = Fold(*term.children[i]);
      if (!member) return Unknown();
      if (member->IsNull()) {
        if (sense == Sense::kNegated) return Constant(false);
        continue;
      }
      if (!Fits(*member, *field)) return Unknown();
      test.values.push_back(FromDuckValue(*member));
    }
    return test.values.empty() ? Constant(false) : test;
  }

  Predicate Comparison(const Expression& left, ExpressionType comparison, const Expression& right,
                       Sense sense) const {
    if (left.IsFoldable() && !right.IsFoldable()) {
      return Comparison(right, duckdb::FlipComparisonExpression(comparison), left, sense);
    }
    const auto constant = Fold(right);
    if (comparison == ExpressionType::COMPARE_DISTINCT_FROM)
      return Comparison(left, ExpressionType::COMPARE_NOT_DISTINCT_FROM, right, Flip(sense));
    if (constant && comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM) {
      if (constant->IsNull()) return IsNullTest(left, sense);
      return AllOf(
          {IsNullTest(left, Flip(sense)), Comparison(left, ExpressionType::COMPARE_EQUAL, right, sense)},
          sense);
    }
    const auto plain_op = ComparisonOp(comparison);
    if (!constant || !plain_op) return Unknown();
    if (constant->IsNull()) return Constant(false);
    const Op op = sense == Sense::kPlain ? *plain_op : Negate(*plain_op);
    if (const auto* call = CallOf(left, "st_distance");
        call != nullptr && (op == Op::kLess || op == Op::kLessOrEqual))
      return MeetsBox(*call, constant->GetValue<double>());
    if (const Expression* operand = OperandOfCast(left)) return CastMoment(*operand, op, *constant);
    const Field* field = LeafOf(left);
    if (field == nullptr || !Fits(*constant, *field)) return Unknown();
    return {.op = op, .field = field->id, .values = {FromDuckValue(*constant)}};
  }

  // `sold_on > now() - INTERVAL 7 DAY` casts the column. That still bounds it, give or take some slack.
  Predicate CastMoment(const Expression& operand, Op op, const duckdb::Value& constant) const {
    const Field* field = LeafOf(operand);
    if (field == nullptr || UnitsPerDay(operand.return_type) == 0 || UnitsPerDay(constant.type()) == 0 ||
        IsInfinite(constant)) {
      return Unknown();
    }
    const std::int64_t day =
        FloorDiv(std::get<std::int64_t>(FromDuckValue(constant)), UnitsPerDay(constant.type()));
    std::vector<Predicate> terms = {Unknown()};
    const auto bound = [&](Op bound_op, std::int64_t bound_day) {
      std::int64_t value = 0;
      if (__builtin_mul_overflow(bound_day, UnitsPerDay(operand.return_type), &value)) return;
      terms.push_back({.op = bound_op, .field = field->id, .values = {value}});
    };
    if (op == Op::kIn || op == Op::kGreater || op == Op::kGreaterOrEqual)
      bound(Op::kGreaterOrEqual, day - kCastSlackDays);
    if (op == Op::kIn || op == Op::kLess || op == Op::kLessOrEqual)
      bound(Op::kLessOrEqual, day + kCastSlackDays);
    return Predicate::And(std::move(terms));
  }

  // starts_with(code, 'ab'), and LIKE 'ab%' once optimized, is the range from 'ab' up to 'ac'.
  Predicate Prefix(const duckdb::BoundFunctionExpression& call, Sense sense) const {
    if (call.function.name != "prefix" && call.function.name != "starts_with") return Unknown();
    const Field* field = LeafOf(*call.children[0]);
    const auto constant = Fold(*call.children[1]);
    if (field == nullptr || !constant || constant->IsNull() || !Fits(*constant, *field)) return Unknown();
    const std::string& prefix = duckdb::StringValue::Get(*constant);
    // Past ASCII, the next string need not be valid UTF-8.
    if (prefix.empty() || static_cast<unsigned char>(prefix.back()) >= 0x7f) return Unknown();
    std::string next = prefix;
    ++next.back();
    const auto test = [&](Op op, const std::string& text) -> Predicate {
      return {.op = sense == Sense::kPlain ? op : Negate(op), .field = field->id, .values = {text}};
    };
    return AllOf({test(Op::kGreaterOrEqual, prefix), test(Op::kLess, next)}, sense);
  }

  // The call's two shapes are at most `distance` apart, and so are their boxes.
  Predicate MeetsBox(const duckdb::BoundFunctionExpression& call, double distance) const {
    const bool is_first = call.children[1]->IsFoldable();
    const Field* field = LeafOf(*call.children[is_first ? 0 : 1]);
    const auto constant = Fold(*call.children[is_first ? 1 : 0]);
    if (field == nullptr || !field->type.IsSpatial() || !constant || constant->IsNull()) return Unknown();
    spatial::Extent extent(field->type);
    extent.Add(duckdb::StringValue::Get(*constant));
    const std::optional<Box> box = extent.ToSearchBox(distance);
    if (!box) return Unknown();
    return Predicate::And(
        {Unknown(),
         {.op = Op::kMeetsBox, .field = field->id, .values = {box->xmin, box->ymin, box->xmax, box->ymax}}});
  }

  static bool Fits(const duckdb::Value& constant, const Field& field) {
    return field.type.IsOrdered() && constant.type() == ToDuckType(field.type) && !IsInfinite(constant);
  }

  duckdb::ClientContext& context_;
  const Schema& schema_;
  duckdb::idx_t table_index_;
  std::vector<duckdb::column_t> columns_;
};

}  // namespace

Predicate ToPredicate(duckdb::ClientContext& context, const Schema& schema, const duckdb::LogicalGet& get,
                      const Expression& filter) {
  std::vector<duckdb::column_t> columns;
  for (const auto& column : get.GetColumnIds()) columns.push_back(column.GetPrimaryIndex());
  return Translator(context, schema, get.table_index, std::move(columns)).Translate(filter, Sense::kPlain);
}

Predicate ToPredicate(duckdb::ClientContext& context, const Schema& schema,
                      const duckdb::vector<duckdb::column_t>& column_ids,
                      const duckdb::TableFilterSet& filters) {
  const Translator translator(context, schema, 0, column_ids);
  std::vector<Predicate> terms;
  for (const auto& [index, filter] : filters.filters) {
    if (column_ids[index] >= schema.columns.size()) continue;
    const duckdb::BoundColumnRefExpression column(ToDuckType(schema.columns[column_ids[index]].type),
                                                  {0, index});
    terms.push_back(translator.Translate(*filter->ToExpression(column), Sense::kPlain));
  }
  return Predicate::And(std::move(terms));
}

}  // namespace lochan::engine
