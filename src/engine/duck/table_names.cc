#include "engine/duck/table_names.h"

#include "duckdb/parser/expression/subquery_expression.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/parser/statement/select_statement.hpp"

namespace lochan::engine {
namespace {

using Walk = duckdb::ParsedExpressionIterator;

void VisitSubqueries(duckdb::ParsedExpression& expression, const NameVisitor& visit) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::SUBQUERY)
    VisitNames(*expression.Cast<duckdb::SubqueryExpression>().subquery->node, visit);
  Walk::EnumerateChildren(expression,
                          [&](duckdb::ParsedExpression& child) { VisitSubqueries(child, visit); });
}

}  // namespace

void VisitNames(duckdb::QueryNode& query, const NameVisitor& visit) {
  Walk::EnumerateQueryNodeChildren(
      query,
      [&](duckdb::unique_ptr<duckdb::ParsedExpression>& expression) {
        if (expression) VisitSubqueries(*expression, visit);
      },
      [&](duckdb::TableRef& source) {
        if (source.type == duckdb::TableReferenceType::BASE_TABLE) visit(source.Cast<duckdb::BaseTableRef>());
      });
}

std::vector<RelationName> NamesIn(duckdb::SQLStatement& statement) {
  std::vector<RelationName> names;
  if (statement.type == duckdb::StatementType::SELECT_STATEMENT) {
    VisitNames(*statement.Cast<duckdb::SelectStatement>().node, [&](const duckdb::BaseTableRef& table) {
      names.push_back({table.schema_name, table.table_name});
    });
  }
  return names;
}

}  // namespace lochan::engine
