// Works on the parsed query, and leaves the meaning of names to the binder. Each largest part of the select
// list and of HAVING that holds no sum, count or average becomes one more key of the totals. It depends only
// on the query's own keys, so the groups stay the same. If it holds another aggregate, binding fails.
#include "engine/duck/split_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "duckdb/common/types/hugeint.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/expression/columnref_expression.hpp"
#include "duckdb/parser/expression/constant_expression.hpp"
#include "duckdb/parser/expression/function_expression.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "duckdb/parser/statement/select_statement.hpp"
#include "engine/duck/outline_query.h"

namespace lochan::engine {
namespace {

using duckdb::ExpressionClass;
using duckdb::FunctionExpression;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::ParsedExpression;
using duckdb::SelectNode;
using Expression = duckdb::unique_ptr<ParsedExpression>;

bool IsTotal(const ParsedExpression& expression) {
  const auto* call = dynamic_cast<const FunctionExpression*>(&expression);
  return call != nullptr && call->schema.empty() && !call->distinct && call->order_bys->orders.empty() &&
         std::ranges::any_of(std::array{"sum", "count", "count_star", "avg", "mean"},
                             [&](const char* name) { return EqualsIgnoreCase(call->function_name, name); });
}

bool AnyPart(const ParsedExpression& expression, const std::function<bool(const ParsedExpression&)>& holds) {
  bool found = holds(expression);
  duckdb::ParsedExpressionIterator::EnumerateChildren(
      expression, [&](const ParsedExpression& part) { found = found || AnyPart(part, holds); });
  return found;
}

bool IsOutOfReach(const ParsedExpression& expression) {
  const ExpressionClass kind = expression.GetExpressionClass();
  return kind == ExpressionClass::STAR || kind == ExpressionClass::SUBQUERY ||
         kind == ExpressionClass::WINDOW || kind == ExpressionClass::POSITIONAL_REFERENCE ||
         (kind == ExpressionClass::LAMBDA && AnyPart(expression, IsTotal));
}

bool IsColumn(const ParsedExpression& expression) {
  return expression.GetExpressionClass() == ExpressionClass::COLUMN_REF;
}

bool IsInReach(const SelectNode& node) {
  const auto is_out = [](const Expression& item) { return item && AnyPart(*item, IsOutOfReach); };
  const auto only_sorts = [](const auto& modifier) {
    return modifier->type == duckdb::ResultModifierType::ORDER_MODIFIER;
  };
  const bool has_groups =
      !node.groups.group_expressions.empty() ||
      node.aggregate_handling != duckdb::AggregateHandling::STANDARD_HANDLING ||
      std::ranges::any_of(node.select_list, [](auto& item) { return AnyPart(*item, IsTotal); });
  return has_groups && node.groups.grouping_sets.size() <= 1 && !node.qualify && !node.sample &&
         std::ranges::all_of(node.modifiers, only_sorts) && std::ranges::none_of(node.select_list, is_out) &&
         !is_out(node.having);
}

Expression Parsed(const std::string& text) {
  return std::move(duckdb::Parser::ParseExpressionList(text).at(0));
}

class Splitter {
 public:
  Splitter(QueryRunner& runner, SelectNode& node) : runner_(runner), node_(node) {}

  Aggregation Split(const sql::SqlText& query) {
    const QueryShape result = ShapeOf(query);
    auto items = std::move(node_.select_list);
    Expression having = std::move(node_.having);
    for (const Expression& group : node_.groups.group_expressions) {
      const auto* ordinal = dynamic_cast<const duckdb::ConstantExpression*>(group.get());
      groups_.push_back(ordinal != nullptr ? items.at(ordinal->value.GetValue<std::size_t>() - 1)->Copy()
                                           : group->Copy());
    }
    node_.groups = {};
    node_.modifiers.clear();
    const bool groups_by_all =
        std::exchange(node_.aggregate_handling, duckdb::AggregateHandling::STANDARD_HANDLING) !=
            duckdb::AggregateHandling::STANDARD_HANDLING &&
        std::ranges::any_of(items, [](const Expression& item) {
          return AnyPart(*item, IsColumn) && !AnyPart(*item, IsTotal);
        });
    NoteAliases(items);
    if (having && !IsPlain(*having, items)) throw duckdb::NotImplementedException("a name with two meanings");
    for (Expression& group : groups_) KeyOf(*Spelled(group->Copy()));
    std::vector<sql::SqlText> outputs;
    outputs.reserve(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      outputs.emplace_back(fmt::format("CAST({} AS {}) AS {}", OverTotals(std::move(items[i])),
                                       result.types.at(i).ToString(), sql::QuoteName(result.names.at(i))));
    }
    const std::string condition = having ? OverTotals(std::move(having)) : "true";
    // With no keys there is one group even of no rows.
    if (groups_.empty() && !groups_by_all && !keys_.empty())
      throw duckdb::NotImplementedException("a constant");
    Aggregation aggregation = Totals();
    aggregation.result =
        "SELECT " + Join(outputs, ", ") + " FROM (" + aggregation.result + ") WHERE " + condition;
    return aggregation;
  }

 private:
  QueryShape ShapeOf(const sql::SqlText& query) {
    QueryShape found;
    runner_.Inspect(query,
                    [&](const QueryShape& shape, duckdb::LogicalOperator& /*plan*/) { found = shape; });
    return found;
  }

  QueryShape ShapeWith(const std::string& item) {
    node_.select_list.clear();
    node_.select_list.push_back(Parsed(item));
    return ShapeOf(node_.ToString());
  }

  // A column of the source goes before an alias of that name, except that HAVING sees only grouped ones.
  void NoteAliases(const duckdb::vector<Expression>& items) {
    const QueryShape source = ShapeWith("*");
    for (const Expression& item : items) {
      const auto is_named = [&](const std::string& name) { return EqualsIgnoreCase(name, item->GetAlias()); };
      const auto is_grouped = [&](const Expression& other) {
        return AnyPart(*other, [&](const ParsedExpression& part) {
          return IsColumn(part) && is_named(part.Cast<duckdb::ColumnRefExpression>().GetColumnName());
        });
      };
      const bool is_hidden = std::ranges::any_of(source.names, is_named);
      if (is_hidden && AnyPart(*item, IsTotal) && std::ranges::any_of(groups_, is_grouped))
        throw duckdb::NotImplementedException("an alias that is also a key");
      if (item->HasAlias() && (!is_hidden || AnyPart(*item, IsTotal)))
        aliases_[ToLower(item->GetAlias())] = Spelled(item->Copy());
    }
  }

  // Whether a part of HAVING surely depends on nothing but the groups.
  bool IsPlain(const ParsedExpression& part, const duckdb::vector<Expression>& items) const {
    const auto is_part = [&](const Expression& other) { return other->Equals(part); };
    if (IsTotal(part) || (!IsColumn(part) && std::ranges::any_of(groups_, is_part))) return true;
    if (IsColumn(part)) {
      const auto& column = part.Cast<duckdb::ColumnRefExpression>();
      if (!column.IsQualified() && aliases_.contains(ToLower(column.GetColumnName()))) return true;
      const auto hides_it = [&](const Expression& item) {
        return EqualsIgnoreCase(item->GetAlias(), column.GetColumnName()) && !is_part(item);
      };
      return std::ranges::none_of(items, hides_it) &&
             (std::ranges::any_of(groups_, is_part) || std::ranges::any_of(items, is_part));
    }
    bool is_plain = true;
    duckdb::ParsedExpressionIterator::EnumerateChildren(
        part, [&](const ParsedExpression& operand) { is_plain = is_plain && IsPlain(operand, items); });
    return is_plain;
  }

  // With what each alias stands for.
  Expression Spelled(Expression expression) const {
    expression->ClearAlias();
    if (IsColumn(*expression) && !expression->Cast<duckdb::ColumnRefExpression>().IsQualified()) {
      const auto alias =
          aliases_.find(ToLower(expression->Cast<duckdb::ColumnRefExpression>().GetColumnName()));
      return alias == aliases_.end() ? std::move(expression) : alias->second->Copy();
    }
    if (IsTotal(*expression) || expression->GetExpressionClass() == ExpressionClass::LAMBDA)
      return expression;
    duckdb::ParsedExpressionIterator::EnumerateChildren(*expression, [&](Expression& part) {
      const std::string name = part->GetAlias();  // Of a named argument.
      part = Spelled(std::move(part));
      part->SetAlias(name);
    });
    return expression;
  }

  static std::string NameIn(std::vector<std::string>& list, char letter, const std::string& text) {
    if (std::ranges::count(list, text) == 0) list.push_back(text);
    return fmt::format("{}{}", letter, std::ranges::find(list, text) - list.begin());
  }

  std::string KeyOf(const ParsedExpression& expression) { return NameIn(keys_, 'k', expression.ToString()); }

  std::string TotalOf(FunctionExpression& call) {
    const std::string function = ToLower(call.function_name);
    const auto total = [&](const char* name) {
      call.function_name = name;
      return NameIn(totals_, 't', call.ToString());
    };
    if (function.starts_with("count")) return total(call.children.empty() ? "count_star" : "count");
    const LogicalType type = ShapeWith(call.children.at(0)->ToString()).types.at(0);
    if (!type.IsNumeric()) throw duckdb::NotImplementedException("a sum of what is no number");
    is_inexact_ |= type.IsFloating();
    const std::string count = total("count");
    const std::string sum = total("sum");
    if (function == "sum") return fmt::format("CASE WHEN {} > 0 THEN {} END", count, sum);
    if (type.IsFloating()) return fmt::format("{} / nullif({}, 0)", sum, count);
    return fmt::format("lochan_average({}, {}, NULL::{})", sum, count, type.ToString());
  }

  void Replace(Expression& expression) {
    const std::string name = expression->GetAlias();
    expression->ClearAlias();
    if (IsTotal(*expression)) {
      expression = Parsed(TotalOf(expression->Cast<FunctionExpression>()));
    } else if (AnyPart(*expression, IsTotal)) {
      duckdb::ParsedExpressionIterator::EnumerateChildren(*expression,
                                                          [&](Expression& part) { Replace(part); });
    } else if (AnyPart(*expression, IsColumn) ||
               expression->GetExpressionClass() == ExpressionClass::FUNCTION) {
      expression = Parsed(KeyOf(*expression));
    }
    expression->SetAlias(name);
  }

  std::string OverTotals(Expression expression) {
    expression = Spelled(std::move(expression));
    Replace(expression);
    return expression->ToString();
  }

  // Its `result` only gives the totals their names and types.
  Aggregation Totals() {
    node_.select_list.clear();
    std::vector<std::string> names;
    for (const std::string& key : keys_) {
      node_.groups.grouping_sets.resize(1);
      node_.groups.grouping_sets[0].insert(names.size());
      node_.groups.group_expressions.push_back(Parsed(key));
      node_.select_list.push_back(Parsed(key));
      names.push_back(fmt::format("k{}", names.size()));
    }
    for (const std::string& total : totals_) {
      node_.select_list.push_back(Parsed(total));
      names.push_back(fmt::format("t{}", names.size() - keys_.size()));
    }
    for (std::size_t i = 0; i < names.size(); ++i) node_.select_list[i]->SetAlias("__lochan_" + names[i]);
    const std::string totals = node_.ToString();
    const QueryShape shape = ShapeOf(totals);
    if (std::ranges::any_of(shape.types, ComparesLoosely))
      throw duckdb::NotImplementedException("such a key");
    std::vector<sql::SqlText> typed;
    typed.reserve(names.size());
    for (std::size_t i = 0; i < names.size(); ++i)
      typed.emplace_back(
          fmt::format("CAST(__lochan_{0} AS {1}) AS {0}", names[i], shape.types.at(i).ToString()));
    return {totals, keys_.size(), is_inexact_, "SELECT " + Join(typed, ", ") + " FROM " + kTotalsName};
  }

  QueryRunner& runner_;
  SelectNode& node_;
  std::vector<Expression> groups_;
  std::map<std::string, Expression> aliases_;
  std::vector<std::string> keys_;
  std::vector<std::string> totals_ = {"count_star()"};
  bool is_inexact_ = false;
};

template <typename Real>
double Quotient(const duckdb::hugeint_t& sum, std::int64_t count, int scale) {
  const auto unit = static_cast<Real>(duckdb::Hugeint::Cast<double>(duckdb::Hugeint::POWERS_OF_TEN[scale]));
  return static_cast<double>(duckdb::Hugeint::Cast<Real>(sum) / (static_cast<Real>(count) * unit));
}

void Average(duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/, duckdb::Vector& result) {
  const LogicalType& type = arguments.data[2].GetType();
  const int scale = type.id() == LogicalTypeId::DECIMAL ? duckdb::DecimalType::GetScale(type) : 0;
  const bool is_narrow = type.InternalType() == duckdb::PhysicalType::INT16 ||
                         type.InternalType() == duckdb::PhysicalType::INT8 ||
                         type.InternalType() == duckdb::PhysicalType::UINT8;
  for (duckdb::idx_t row = 0; row < arguments.size(); ++row) {
    const duckdb::Value sum = arguments.GetValue(0, row);
    const duckdb::Value values = arguments.GetValue(1, row);
    const std::int64_t count = values.IsNull() ? 0 : values.GetValue<std::int64_t>();
    const auto quotient = is_narrow ? Quotient<double> : Quotient<long double>;
    result.SetValue(row, count == 0 || sum.IsNull() ? duckdb::Value()
                                                    : duckdb::Value::DOUBLE(quotient(
                                                          duckdb::IntegralValue::Get(sum), count, scale)));
  }
  if (arguments.AllConstant()) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

}  // namespace

std::optional<Aggregation> SplitQuery(QueryRunner& runner, const sql::SqlText& query) {
  std::optional<Aggregation> aggregation;
  try {
    runner.Call([&] {
      duckdb::Parser parser;
      parser.ParseQuery(query.Text());
      const auto* select = dynamic_cast<duckdb::SelectStatement*>(parser.statements.front().get());
      auto* node = select != nullptr ? dynamic_cast<SelectNode*>(select->node.get()) : nullptr;
      if (node != nullptr && IsInReach(*node)) aggregation = Splitter(runner, *node).Split(query);
    });
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kCancelled) throw;
  }
  return aggregation;
}

void RegisterAverage(duckdb::DatabaseInstance& database) {
  duckdb::ScalarFunction average("lochan_average", {LogicalType::ANY, LogicalType::BIGINT, LogicalType::ANY},
                                 LogicalType::DOUBLE, Average);
  average.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  average.SetBindCallback([](duckdb::ClientContext&, duckdb::ScalarFunction&,
                             duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
    const LogicalType& sum = arguments[0]->return_type;
    if (sum.id() != LogicalTypeId::DECIMAL && sum.id() != LogicalTypeId::HUGEINT)
      throw duckdb::BinderException("lochan_average takes an exact sum");
    return duckdb::unique_ptr<duckdb::FunctionData>();
  });
  duckdb::ExtensionLoader(database, "lochan").RegisterFunction(std::move(average));
}

}  // namespace lochan::engine
