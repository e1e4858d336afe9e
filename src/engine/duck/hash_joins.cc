#include "engine/duck/hash_joins.h"

#include <algorithm>
#include <utility>

#include "duckdb/planner/expression/bound_case_expression.hpp"
#include "duckdb/planner/expression/bound_comparison_expression.hpp"
#include "duckdb/planner/expression/bound_conjunction_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/operator/logical_any_join.hpp"
#include "duckdb/planner/operator/logical_comparison_join.hpp"
#include "duckdb/planner/operator/logical_filter.hpp"

namespace lochan::engine {
namespace {

using duckdb::ExpressionType;
using duckdb::JoinCondition;
using duckdb::JoinSide;
using duckdb::JoinType;
using Term = duckdb::unique_ptr<duckdb::Expression>;

Term ConstantTerm(duckdb::Value value) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value));
}

// A row that fails `test` matches nothing, so its `key` is not worked out: that may be a cast that fails.
Term KeyIf(const Term& test, Term key) {
  if (!test) return key;
  Term null = ConstantTerm(duckdb::Value(key->return_type));
  return duckdb::make_uniq<duckdb::BoundCaseExpression>(test->Copy(), std::move(key), std::move(null));
}

void Flip(JoinCondition& condition) {
  std::swap(condition.left, condition.right);
  condition.comparison = duckdb::FlipComparisonExpression(condition.comparison);
}

class JoinTerms {
 public:
  explicit JoinTerms(duckdb::LogicalOperator& join) {
    duckdb::LogicalJoin::GetTableReferences(*join.children[0], left_tables_);
    duckdb::LogicalJoin::GetTableReferences(*join.children[1], right_tables_);
  }

  // False if a hash join cannot test it.
  bool Add(Term term) {
    if (term->IsVolatile()) return false;
    if (const JoinSide side = SideOf(*term); side != JoinSide::BOTH) {
      Term& test = side == JoinSide::RIGHT ? right_test_ : left_test_;
      if (test) {
        term = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND,
                                                                     std::move(test), std::move(term));
      }
      test = std::move(term);
      return true;
    }
    if (term->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COMPARISON) return false;
    auto& comparison = term->Cast<duckdb::BoundComparisonExpression>();
    if (SideOf(*comparison.left) == JoinSide::BOTH || SideOf(*comparison.right) == JoinSide::BOTH)
      return false;
    JoinCondition& condition =
        AddCondition(std::move(comparison.left), comparison.GetExpressionType(), std::move(comparison.right));
    if (SideOf(*condition.left) == JoinSide::RIGHT) Flip(condition);
    return true;
  }

  bool HasEquality() const {
    return std::ranges::any_of(conditions_, [](const JoinCondition& condition) {
      return condition.comparison == ExpressionType::COMPARE_EQUAL ||
             condition.comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
    });
  }

  duckdb::vector<JoinCondition> Conditions() && {
    // A last key, which is NULL for the rows that fail their side's test.
    if (left_test_ || right_test_) {
      const duckdb::Value passed = duckdb::Value::BOOLEAN(true);
      AddCondition(ConstantTerm(passed), ExpressionType::COMPARE_EQUAL, ConstantTerm(passed));
    }
    for (JoinCondition& condition : conditions_) {
      condition.left = KeyIf(left_test_, std::move(condition.left));
      condition.right = KeyIf(right_test_, std::move(condition.right));
    }
    return std::move(conditions_);
  }

 private:
  JoinSide SideOf(duckdb::Expression& term) const {
    return JoinSide::GetJoinSide(term, left_tables_, right_tables_);
  }

  JoinCondition& AddCondition(Term left, ExpressionType comparison, Term right) {
    JoinCondition& condition = conditions_.emplace_back();
    condition.left = std::move(left);
    condition.right = std::move(right);
    condition.comparison = comparison;
    return condition;
  }

  duckdb::unordered_set<duckdb::idx_t> left_tables_;
  duckdb::unordered_set<duckdb::idx_t> right_tables_;
  duckdb::vector<JoinCondition> conditions_;
  Term left_test_;
  Term right_test_;
};

// The right side is the one that is held. The optimizer has chosen it for the other kinds of join.
void HoldSmallerSide(duckdb::LogicalComparisonJoin& join) {
  if (join.join_type != JoinType::SEMI && join.join_type != JoinType::ANTI) return;
  if (join.children[0]->estimated_cardinality >= join.children[1]->estimated_cardinality) return;
  join.join_type = join.join_type == JoinType::SEMI ? JoinType::RIGHT_SEMI : JoinType::RIGHT_ANTI;
  std::swap(join.children[0], join.children[1]);
  std::swap(join.left_projection_map, join.right_projection_map);
  std::ranges::for_each(join.conditions, Flip);
}

}  // namespace

void HashJoinsWithKeys(duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
  for (auto& child : plan->children) HashJoinsWithKeys(child);
  auto* slow = dynamic_cast<duckdb::LogicalAnyJoin*>(plan.get());
  if (slow == nullptr || slow->join_type == JoinType::MARK || slow->join_type == JoinType::SINGLE) return;

  duckdb::vector<Term> split;
  split.push_back(slow->condition->Copy());
  duckdb::LogicalFilter::SplitPredicates(split);
  JoinTerms terms(*slow);
  if (!std::ranges::all_of(split, [&](Term& term) { return terms.Add(std::move(term)); })) return;
  if (!terms.HasEquality()) return;

  auto join = duckdb::make_uniq<duckdb::LogicalComparisonJoin>(slow->join_type);
  join->conditions = std::move(terms).Conditions();
  join->children = std::move(slow->children);
  join->left_projection_map = slow->left_projection_map;
  join->right_projection_map = slow->right_projection_map;
  join->SetEstimatedCardinality(slow->estimated_cardinality);
  HoldSmallerSide(*join);
  plan = std::move(join);
}

}  // namespace lochan::engine
