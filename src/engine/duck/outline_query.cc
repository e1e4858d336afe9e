// Walks the plan from its root. An operator that is not known to treat each row by itself is an obstacle to
// all that lies below it.
#include "engine/duck/outline_query.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "duckdb/common/type_visitor.hpp"
#include "duckdb/function/lambda_functions.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "duckdb/planner/expression_iterator.hpp"
#include "duckdb/planner/logical_operator_visitor.hpp"
#include "duckdb/planner/operator/logical_cteref.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/planner/operator/logical_join.hpp"
#include "duckdb/planner/operator/logical_materialized_cte.hpp"
#include "duckdb/planner/operator/logical_set_operation.hpp"
#include "engine/duck/table_scan.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalOperator;
using enum duckdb::LogicalOperatorType;

// WITH clauses that each read the last twice make exponentially many.
constexpr std::size_t kMaxSteps = 100'000;

std::string ObstacleOfJoin(const LogicalOperator& op, std::size_t side) {
  using enum duckdb::JoinType;
  const duckdb::JoinType type = op.Cast<duckdb::LogicalJoin>().join_type;
  if (op.type == LOGICAL_ASOF_JOIN) return side == 0 && (type == INNER || type == LEFT) ? "" : "an ASOF join";
  if (type == OUTER || (type == LEFT && side == 1) || (type == RIGHT && side == 0)) return "an outer join";
  if (type == RIGHT || type == INNER || (side == 0 && type != RIGHT_SEMI && type != RIGHT_ANTI)) return "";
  return "a subquery in an expression, or a semi or anti join";
}

// To the child on that side.
std::string ObstacleOf(const LogicalOperator& op, std::size_t side) {
  switch (op.type) {
    case LOGICAL_PROJECTION:
    case LOGICAL_FILTER:
    case LOGICAL_UNNEST:
    case LOGICAL_ORDER_BY:
    case LOGICAL_CROSS_PRODUCT:
    case LOGICAL_GET: return "";
    case LOGICAL_COMPARISON_JOIN:
    case LOGICAL_DELIM_JOIN:
    case LOGICAL_ANY_JOIN:
    case LOGICAL_ASOF_JOIN: return ObstacleOfJoin(op, side);
    case LOGICAL_UNION: return op.Cast<duckdb::LogicalSetOperation>().setop_all ? "" : "UNION without ALL";
    // A lateral join numbers its rows.
    case LOGICAL_WINDOW: return op.expressions.at(0)->GetAlias() == "delim_index" ? "" : "a window function";
    case LOGICAL_AGGREGATE_AND_GROUP_BY: return "an aggregate";
    case LOGICAL_RECURSIVE_CTE: return "WITH RECURSIVE";
    case LOGICAL_POSITIONAL_JOIN: return "a positional join";
    default: return op.GetName();
  }
}

bool MayVary(const duckdb::BoundFunctionExpression& call) {
  const std::string& name = call.function.name;
  // These read the clock, though DuckDB calls them consistent.
  if (name.starts_with("current_localtime") || (name == "age" && call.children.size() == 1)) return true;
  return call.function.GetStability() != duckdb::FunctionStability::CONSISTENT && name != "error";
}

struct Way {
  std::string obstacle = {};
  std::string obstacle_to_groups = {};
  bool is_below_groups = false;
};

class PlanWalk {
 public:
  Outline Finish() && { return std::move(outline_); }

  void Visit(LogicalOperator& op, const Way& way) {
    if (++steps_ > kMaxSteps)
      throw Error(ErrorCode::kLimit, {.what = "the query is too large for a pipeline"});
    duckdb::LogicalOperatorVisitor::EnumerateExpressions(
        op, [&](duckdb::unique_ptr<duckdb::Expression>* expression) { NoteFunctions(**expression); });
    if (op.type == LOGICAL_SAMPLE) Varies("a sample");
    if (op.type == LOGICAL_GET) NoteReading(op.Cast<duckdb::LogicalGet>(), way);
    if (op.type == LOGICAL_MATERIALIZED_CTE) {
      definitions_[op.Cast<duckdb::LogicalMaterializedCTE>().table_index] = op.children[0].get();
      return Visit(*op.children[1], way);
    }
    if (op.type == LOGICAL_CTE_REF) {
      const auto definition = definitions_.find(op.Cast<duckdb::LogicalCTERef>().cte_index);
      if (definition != definitions_.end()) Visit(*definition->second, way);
    }
    std::vector<std::vector<std::size_t>> branches;
    for (std::size_t side = 0; side < op.children.size(); ++side) {
      const std::size_t first = outline_.readings.size();
      Visit(*op.children[side], Below(op, side, way));
      std::vector<std::size_t>& own = branches.emplace_back(outline_.readings.size() - first);
      std::iota(own.begin(), own.end(), first);
    }
    Relate(op, branches);
  }

  void Varies(const std::string& cause) {
    if (outline_.varies_by.empty()) outline_.varies_by = cause;
  }

 private:
  // `branches` has the readings of each child of `op`.
  void Relate(const LogicalOperator& op, const std::vector<std::vector<std::size_t>>& branches) {
    for (std::size_t side = 0; side < branches.size(); ++side) {
      for (const std::size_t number : branches[side]) {
        Reading& reading = outline_.readings[number];
        for (std::size_t other = 0; other < branches.size(); ++other) {
          if (op.type == LOGICAL_UNION && other != side) reading.beside.push_back(branches[other]);
          if (op.type != LOGICAL_UNION && other < side)
            reading.joined.insert(reading.joined.end(), branches[other].begin(), branches[other].end());
        }
      }
    }
  }

  static Way Below(const LogicalOperator& op, std::size_t side, Way way) {
    const std::string obstacle = ObstacleOf(op, side);
    if (way.obstacle.empty()) way.obstacle = obstacle;
    if (op.type == LOGICAL_AGGREGATE_AND_GROUP_BY && !way.is_below_groups) {
      way.is_below_groups = true;
    } else if (way.obstacle_to_groups.empty()) {
      way.obstacle_to_groups = obstacle;
    }
    return way;
  }

  void NoteReading(const duckdb::LogicalGet& get, const Way& way) {
    const duckdb::TableCatalogEntry* table = get.GetTable().get();
    if (const auto* stored = dynamic_cast<const StoredTableEntry*>(table)) {
      const StoredRelation& relation = stored->Source().Relation();
      outline_.readings.push_back(
          {relation.name, relation.snapshot.get(), way.obstacle, way.obstacle_to_groups});
      // A compaction changes these, and no row.
      if (std::ranges::any_of(get.GetColumnIds(), &duckdb::ColumnIndex::IsVirtualColumn))
        Varies("a hidden column of " + relation.name);
      return;
    }
    const auto is_named = [&](const char* name) { return get.function.name == name; };
    if (std::ranges::none_of(std::array{"range", "generate_series", "unnest", "json_each"}, is_named))
      Varies(table != nullptr ? table->name : get.function.name + "()");
  }

  void NoteFunctions(const duckdb::Expression& expression) {
    if (const auto* call = dynamic_cast<const duckdb::BoundFunctionExpression*>(&expression)) {
      if (MayVary(*call)) Varies(call->function.name + "()");
      const auto* lambda = dynamic_cast<const duckdb::ListLambdaBindData*>(call->bind_info.get());
      if (lambda != nullptr && lambda->lambda_expr) NoteFunctions(*lambda->lambda_expr);
    }
    duckdb::ExpressionIterator::EnumerateChildren(
        expression, [&](const duckdb::Expression& operand) { NoteFunctions(operand); });
  }

  Outline outline_;
  std::map<duckdb::idx_t, LogicalOperator*> definitions_;
  std::size_t steps_ = 0;
};

}  // namespace

bool ComparesLoosely(const duckdb::LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, [](const duckdb::LogicalType& part) {
    return part.id() == duckdb::LogicalTypeId::INTERVAL ||
           (part.id() == duckdb::LogicalTypeId::VARCHAR && !duckdb::StringType::GetCollation(part).empty());
  });
}

Outline OutlineQuery(QueryRunner& runner, const sql::SqlText& query) {
  PlanWalk walk;
  bool compares_loosely = false;
  runner.Inspect(query, [&](const QueryShape& shape, LogicalOperator& plan) {
    if (runner.Scope().HasBarriers()) walk.Varies("a policy, or another user's view");
    walk.Visit(plan, {});
    compares_loosely = std::ranges::any_of(shape.types, ComparesLoosely);
  });
  const auto setting = [&](const char* name) {
    duckdb::Value value;
    return runner.Context().TryGetCurrentSetting(name, value) ? value.ToString() : "";
  };
  Outline outline = std::move(walk).Finish();
  outline.compares_loosely = compares_loosely;
  outline.time_zone = setting("timezone");
  outline.default_order = setting("default_order") + ' ' + setting("default_null_order");
  return outline;
}

}  // namespace lochan::engine
