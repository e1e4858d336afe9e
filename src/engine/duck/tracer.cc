// Walks a plan from its leaves, and keeps the origins of every column that an operator brings forth.
#include "engine/duck/tracer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/scoped_value.h"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/column_binding_map.hpp"
#include "duckdb/planner/expression/list.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/operator/logical_aggregate.hpp"
#include "duckdb/planner/operator/logical_comparison_join.hpp"
#include "duckdb/planner/operator/logical_cte.hpp"
#include "duckdb/planner/operator/logical_cteref.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/operator/logical_pivot.hpp"
#include "engine/duck/table_scan.h"

namespace lochan::engine {
namespace {

using duckdb::ExpressionClass;
using duckdb::LogicalOperator;
using enum duckdb::LogicalOperatorType;

constexpr const char* kTracerKey = "lochan tracer";

void AddOrigins(Origins& all, const Origins& more, Bearing way = Bearing::kCopy) {
  for (auto [column, bearing] : more) {
    if (bearing == Bearing::kMatch && way != Bearing::kCopy) continue;
    if (bearing > Bearing::kCondition) bearing = way == Bearing::kCondition ? way : std::max(bearing, way);
    Bearing& known = all.try_emplace(column, bearing).first->second;
    known = std::max(known, bearing);
  }
}

// Whether a key stays the same key, as one does that was text in a file.
bool KeepsKeys(const duckdb::LogicalType& from, const duckdb::LogicalType& to) {
  const auto is_key = [](const duckdb::LogicalType& type) {
    return type.IsIntegral() || type.id() == duckdb::LogicalTypeId::VARCHAR ||
           type.id() == duckdb::LogicalTypeId::UUID;
  };
  return from == to || (is_key(from) && is_key(to));
}

// The operand whose value the expression hands on. Null if it makes another.
const duckdb::Expression* HandedOn(const duckdb::Expression& expression) {
  const duckdb::Expression* operand = nullptr;
  if (const auto* cast = dynamic_cast<const duckdb::BoundCastExpression*>(&expression))
    operand = cast->child.get();
  if (const auto* call = dynamic_cast<const duckdb::BoundFunctionExpression*>(&expression)) {
    const std::string& name = call->function.name;
    if (name == "lochan_store" || name == "lochan_require") operand = call->children[0].get();
    // The wrapping of a value that is offered to a computed column.
    if (name == "struct_pack" && call->children.size() == 1 && call->children[0]->GetAlias() == "given")
      return call->children[0].get();
    if (name == "struct_extract" && call->children[1]->ToString() == "'given'")
      return call->children[0].get();
  }
  return operand != nullptr && KeepsKeys(operand->return_type, expression.return_type) ? operand : nullptr;
}

const duckdb::Expression& Innermost(const duckdb::Expression& expression) {
  const duckdb::Expression* inner = &expression;
  while (const duckdb::Expression* operand = HandedOn(*inner)) inner = operand;
  return *inner;
}

std::optional<Source> MarkOn(const LogicalOperator& op) {
  if (op.type != LOGICAL_PROJECTION || op.children[0]->type != LOGICAL_FILTER) return std::nullopt;
  const auto& tests = op.children[0]->expressions;
  if (tests.size() != 1 || tests[0]->GetExpressionType() != duckdb::ExpressionType::OPERATOR_IS_NOT_NULL)
    return std::nullopt;
  const auto* constant = dynamic_cast<const duckdb::BoundConstantExpression*>(
      tests[0]->Cast<duckdb::BoundOperatorExpression>().children[0].get());
  return constant != nullptr ? ReadMark(constant->value.ToString()) : std::nullopt;
}

std::vector<Source> FilesReadBy(const duckdb::LogicalGet& get) {
  const std::string& function = get.function.name;
  if (get.parameters.empty() || get.parameters[0].IsNull() ||
      (!function.starts_with("read_") && function != "parquet_scan"))
    return {};
  const duckdb::Value& paths = get.parameters[0];
  if (paths.type().id() != duckdb::LogicalTypeId::LIST) return {{Source::Kind::kFile, paths.ToString()}};
  std::vector<Source> files;
  for (const duckdb::Value& path : duckdb::ListValue::GetChildren(paths))
    files.push_back({Source::Kind::kFile, path.ToString()});
  return files;
}

class OriginWalk {
 public:
  explicit OriginWalk(const std::map<std::string, Trace>& held) : held_(held) {}

  Trace Finish(LogicalOperator& root) && {
    Visit(root);
    trace_.columns = OutputOf(root);
    for (const Origins& column : trace_.columns) NoteRead(column);
    return std::move(trace_);
  }

 private:
  void Visit(LogicalOperator& op) {
    if (const std::optional<Source> source = MarkOn(op)) {
      trace_.sources.try_emplace(*source);
      for (std::size_t i = 0; i < op.expressions.size(); ++i)
        Column(op, i) = {{SourceColumn{*source, op.expressions[i]->GetAlias()}, Bearing::kCopy}};
      return;
    }
    VisitChildren(op);
    Origins named;
    if (op.type != LOGICAL_PROJECTION) {
      duckdb::LogicalOperatorVisitor::EnumerateExpressions(
          op, [&](duckdb::unique_ptr<duckdb::Expression>* one) { AddOrigins(named, Of(**one)); });
      NoteRead(named);
    }
    NoteMatches(op);
    Bind(op, named);
  }

  // The second child of these reads what the first gives.
  void VisitChildren(LogicalOperator& op) {
    if (op.type != LOGICAL_MATERIALIZED_CTE && op.type != LOGICAL_RECURSIVE_CTE &&
        op.type != LOGICAL_DELIM_JOIN) {
      for (const auto& child : op.children) Visit(*child);
      return;
    }
    Visit(*op.children[0]);
    std::vector<Origins> correlated = correlated_;
    if (op.type == LOGICAL_DELIM_JOIN) {
      correlated.clear();
      for (const auto& column : op.Cast<duckdb::LogicalComparisonJoin>().duplicate_eliminated_columns)
        correlated.push_back(Of(*column));
    } else {
      common_tables_[op.Cast<duckdb::LogicalCTE>().table_index] = OutputOf(*op.children[0]);
    }
    const ScopedValue within(correlated_, std::move(correlated));
    Visit(*op.children[1]);
  }

  // `named` has the origins of all its expressions.
  void Bind(LogicalOperator& op, const Origins& named) {
    switch (op.type) {
      case LOGICAL_GET: return BindScan(op.Cast<duckdb::LogicalGet>());
      case LOGICAL_PROJECTION: return BindProjection(op);
      case LOGICAL_WINDOW: return BindEach(op.GetTableIndex()[0], op.expressions, Bearing::kAggregate);
      case LOGICAL_UNNEST: return BindEach(op.GetTableIndex()[0], op.expressions, Bearing::kTransform);
      case LOGICAL_AGGREGATE_AND_GROUP_BY: {
        const auto& aggregate = op.Cast<duckdb::LogicalAggregate>();
        BindEach(aggregate.group_index, aggregate.groups, Bearing::kCopy);
        return BindEach(aggregate.aggregate_index, op.expressions, Bearing::kAggregate);
      }
      case LOGICAL_UNION:
      case LOGICAL_INTERSECT:
      case LOGICAL_EXCEPT:
      case LOGICAL_RECURSIVE_CTE: return BindSetOperation(op);
      case LOGICAL_CTE_REF: return BindAll(op, common_tables_[op.Cast<duckdb::LogicalCTERef>().cte_index]);
      case LOGICAL_DELIM_GET: return BindAll(op, correlated_);
      case LOGICAL_PIVOT: return BindPivot(op.Cast<duckdb::LogicalPivot>());
      case LOGICAL_EXPRESSION_GET:
        for (const auto& binding : op.GetColumnBindings())
          AddOrigins(bound_[binding], named, Bearing::kTransform);
        return;
      default: break;
    }
    if (const auto* join = dynamic_cast<const duckdb::LogicalJoin*>(&op);
        join != nullptr && join->join_type == duckdb::JoinType::MARK)
      AddOrigins(bound_[{join->mark_index, 0}], named, Bearing::kCondition);
  }

  void BindScan(duckdb::LogicalGet& get) {
    const duckdb::TableCatalogEntry* table = get.GetTable().get();
    const auto held = table != nullptr ? held_.find(table->name) : held_.end();
    if (held != held_.end()) {
      trace_.reads.insert(held->second.reads.begin(), held->second.reads.end());
      trace_.sources.insert(held->second.sources.begin(), held->second.sources.end());
    }
    const std::vector<Source> sources = NoteSources(get);
    // A function such as unnest takes its arguments from a child.
    Origins arguments;
    for (const auto& child : get.children) {
      for (const Origins& column : OutputOf(*child)) AddOrigins(arguments, column, Bearing::kTransform);
    }
    for (std::size_t i = 0; i < get.GetColumnIds().size(); ++i) {
      const duckdb::ColumnIndex& index = get.GetColumnIds()[i];
      if (index.IsVirtualColumn()) continue;
      const std::size_t place = index.GetPrimaryIndex();
      Origins& origins = Column(get, i);
      origins = held != held_.end() && place < held->second.columns.size() ? held->second.columns[place]
                                                                           : arguments;
      for (const Source& source : sources) origins[{source, get.names[place]}] = Bearing::kCopy;
    }
  }

  std::vector<Source> NoteSources(const duckdb::LogicalGet& get) {
    const auto* stored = dynamic_cast<const StoredTableEntry*>(get.GetTable().get());
    if (stored == nullptr) {
      std::vector<Source> files = FilesReadBy(get);
      for (const Source& file : files) trace_.sources.try_emplace(file);
      return files;
    }
    const StoredRelation& relation = stored->Source().Relation();
    const Source table{Source::Kind::kTable, relation.name};
    std::optional<std::int64_t>& version = trace_.sources[table];
    if (const std::optional<VersionId> read = relation.snapshot->Version()) version = fmt::underlying(*read);
    return {table};
  }

  void BindProjection(LogicalOperator& op) {
    for (std::size_t i = 0; i < op.expressions.size(); ++i) {
      const duckdb::Expression& item = *op.expressions[i];
      Origins origins = Of(item);
      // The columns of a `*` have no place in the text.
      if (item.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF || item.GetQueryLocation().IsValid())
        NoteRead(origins);
      Column(op, i) = std::move(origins);
      items_[{op.GetTableIndex()[0], i}] = &item;
    }
  }

  // Its sides must keep their widths, so it cannot do without any of their columns.
  void BindSetOperation(const LogicalOperator& op) {
    for (const auto& child : op.children) {
      const std::vector<Origins> columns = OutputOf(*child);
      for (const Origins& column : columns) NoteRead(column);
      if (op.type != LOGICAL_EXCEPT || child == op.children[0]) BindAll(op, columns);
    }
  }

  void BindPivot(duckdb::LogicalPivot& pivot) {
    std::vector<Origins> columns = OutputOf(*pivot.children[0]);
    const std::size_t groups = std::min<std::size_t>(pivot.bound_pivot.group_count, columns.size());
    Origins values;
    for (std::size_t i = groups; i < columns.size(); ++i) AddOrigins(values, columns[i], Bearing::kAggregate);
    columns.resize(groups);
    columns.resize(pivot.bound_pivot.types.size(), values);
    BindAll(pivot, columns);
  }

  void BindEach(duckdb::idx_t table, const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& items,
                Bearing way) {
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Origins origins = Of(*items[i]);
      AddOrigins(bound_[{table, i}], origins, way);
    }
  }

  void BindAll(const LogicalOperator& op, const std::vector<Origins>& columns) {
    for (std::size_t i = 0; i < columns.size(); ++i) AddOrigins(Column(op, i), columns[i]);
  }

  void NoteMatches(const LogicalOperator& op) {
    constexpr auto kEqual = duckdb::ExpressionType::COMPARE_EQUAL;
    if (op.type == LOGICAL_FILTER) {
      for (const auto& test : op.expressions) {
        if (test->GetExpressionType() != kEqual) continue;
        const auto& comparison = test->Cast<duckdb::BoundComparisonExpression>();
        Match(*comparison.left, *comparison.right);
      }
    }
    if (op.type != LOGICAL_COMPARISON_JOIN) return;
    using enum duckdb::JoinType;
    const auto& join = op.Cast<duckdb::LogicalComparisonJoin>();
    if (join.join_type != INNER && join.join_type != LEFT && join.join_type != RIGHT) return;
    for (const duckdb::JoinCondition& condition : join.conditions) {
      if (condition.comparison == kEqual) Match(*condition.left, *condition.right);
    }
  }

  void Match(const duckdb::Expression& left, const duckdb::Expression& right) {
    const auto* one = dynamic_cast<const duckdb::BoundColumnRefExpression*>(&Innermost(left));
    const auto* other = dynamic_cast<const duckdb::BoundColumnRefExpression*>(&Innermost(right));
    if (one == nullptr || other == nullptr) return;
    for (const auto& [from, to] : {std::pair(one, other), std::pair(other, one)}) {
      Origins equal = bound_[from->binding];
      std::erase_if(equal, [](const auto& origin) {
        return origin.second != Bearing::kCopy && origin.second != Bearing::kMatch;
      });
      for (const auto& [column, bearing] : equal) bound_[to->binding].try_emplace(column, Bearing::kMatch);
    }
  }

  Origins Of(const duckdb::Expression& whole) {
    const duckdb::Expression& expression = Innermost(whole);
    if (const auto* column = dynamic_cast<const duckdb::BoundColumnRefExpression*>(&expression))
      return bound_[column->binding];
    if (const auto* choice = dynamic_cast<const duckdb::BoundCaseExpression*>(&expression))
      return OfChoice(*choice);
    if (const auto* call = dynamic_cast<const duckdb::BoundFunctionExpression*>(&expression);
        call != nullptr && call->function.name == "struct_extract")
      return OfField(*call->children[0], call->children[1]->ToString());
    Origins origins;
    duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const duckdb::Expression& operand) {
      AddOrigins(origins, Of(operand), Bearing::kTransform);
    });
    return origins;
  }

  // MERGE packs a row's values into one struct, and the conditions of its clauses only choose rows. `field`
  // is in single quotes.
  Origins OfField(const duckdb::Expression& packed, const std::string& field) {
    if (const auto* column = dynamic_cast<const duckdb::BoundColumnRefExpression*>(&packed);
        column != nullptr && items_.contains(column->binding))
      return OfField(*items_.at(column->binding), field);
    Origins origins;
    if (const auto* clauses = dynamic_cast<const duckdb::BoundCaseExpression*>(&packed)) {
      for (const duckdb::BoundCaseCheck& clause : clauses->case_checks)
        AddOrigins(origins, OfField(*clause.then_expr, field));
      AddOrigins(origins, OfField(*clauses->else_expr, field));
      return origins;
    }
    if (const auto* call = dynamic_cast<const duckdb::BoundFunctionExpression*>(&packed);
        call != nullptr && call->function.name == "struct_pack") {
      for (const auto& value : call->children) {
        if ("'" + value->GetAlias() + "'" == field) return Of(*value);
      }
    }
    AddOrigins(origins, Of(packed), Bearing::kTransform);
    return origins;
  }

  Origins OfChoice(const duckdb::BoundCaseExpression& choice) {
    Origins origins;
    Origins values = Of(*choice.else_expr);
    bool has_constant = IsConstant(*choice.else_expr);
    for (const duckdb::BoundCaseCheck& check : choice.case_checks) {
      AddOrigins(origins, Of(*check.when_expr), Bearing::kCondition);
      AddOrigins(values, Of(*check.then_expr));
      has_constant |= IsConstant(*check.then_expr);
    }
    AddOrigins(origins, values, has_constant ? Bearing::kTransform : Bearing::kCopy);
    return origins;
  }

  // Other than NULL.
  static bool IsConstant(const duckdb::Expression& expression) {
    const duckdb::Expression* inner = &Innermost(expression);
    while (const auto* cast = dynamic_cast<const duckdb::BoundCastExpression*>(inner))
      inner = &Innermost(*cast->child);
    const auto* constant = dynamic_cast<const duckdb::BoundConstantExpression*>(inner);
    return constant != nullptr && !constant->value.IsNull();
  }

  Origins& Column(const LogicalOperator& op, std::size_t number) {
    return bound_[{op.GetTableIndex()[0], number}];
  }

  std::vector<Origins> OutputOf(LogicalOperator& op) {
    std::vector<Origins> columns;
    for (const duckdb::ColumnBinding& binding : op.GetColumnBindings()) columns.push_back(bound_[binding]);
    return columns;
  }

  void NoteRead(const Origins& origins) {
    for (const auto& [column, bearing] : origins) trace_.reads.insert(column);
  }

  const std::map<std::string, Trace>& held_;
  Trace trace_;
  duckdb::column_binding_map_t<Origins> bound_;
  duckdb::column_binding_map_t<const duckdb::Expression*> items_;  // Of projections.
  std::map<duckdb::idx_t, std::vector<Origins>> common_tables_;
  std::vector<Origins> correlated_;  // What a subquery takes from the query around it.
};

}  // namespace

void Tracer::Register(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = [](duckdb::OptimizerExtensionInput& input,
                                       duckdb::unique_ptr<LogicalOperator>& plan) {
    const auto tracer = input.context.registered_state->Get<Tracer>(kTracerKey);
    // A PIVOT first makes a type of its columns' names.
    if (!tracer || tracer->wanted_ == nullptr || *tracer->wanted_ || plan->type == LOGICAL_CREATE_TYPE)
      return;
    *tracer->wanted_ = tracer->Of(plan->type == LOGICAL_CREATE_TABLE ? *plan->children.at(0) : *plan);
  };
  duckdb::OptimizerExtension::Register(config, std::move(extension));
}

Tracer& Tracer::Install(duckdb::ClientContext& context) {
  return *context.registered_state->GetOrCreate<Tracer>(kTracerKey);
}

Trace Tracer::Of(LogicalOperator& plan) const { return OriginWalk(held_).Finish(plan); }

Trace Tracer::During(const std::function<void()>& work) {
  std::optional<Trace> trace;
  const ScopedValue wanting(wanted_, &trace);
  work();
  return std::move(trace).value_or(Trace());
}

}  // namespace lochan::engine
