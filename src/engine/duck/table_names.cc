#include "engine/duck/table_names.h"

#include "duckdb/parser/expression/subquery_expression.hpp"
#include "duckdb/parser/parsed_expression_iterator.hpp"
#include "duckdb/parser/statement/select_statement.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"

namespace lochan::engine {
namespace {

using Walk = duckdb::ParsedExpressionIterator;

void AddNames(duckdb::QueryNode& query, std::vector<RelationName>& names);

void AddNames(duckdb::ParsedExpression& expression, std::vector<RelationName>& names) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::SUBQUERY)
    AddNames(*expression.Cast<duckdb::SubqueryExpression>().subquery->node, names);
  Walk::EnumerateChildren(expression, [&](duckdb::ParsedExpression& child) { AddNames(child, names); });
}

void AddNames(duckdb::QueryNode& query, std::vector<RelationName>& names) {
  Walk::EnumerateQueryNodeChildren(
      query,
      [&](duckdb::unique_ptr<duckdb::ParsedExpression>& expression) {
        if (expression) AddNames(*expression, names);
      },
      [&](duckdb::TableRef& source) {
        if (source.type != duckdb::TableReferenceType::BASE_TABLE) return;
        const auto& table = source.Cast<duckdb::BaseTableRef>();
        names.push_back({table.schema_name, table.table_name});
      });
}

}  // namespace

std::vector<RelationName> NamesIn(duckdb::SQLStatement& statement) {
  std::vector<RelationName> names;
  if (statement.type == duckdb::StatementType::SELECT_STATEMENT)
    AddNames(*statement.Cast<duckdb::SelectStatement>().node, names);
  return names;
}

}  // namespace lochan::engine
