// The expressions that a table's rows must agree with: CHECK constraints, invariants and generated columns.
#pragma once

#include <string>
#include <vector>

#include "commands/context.h"
#include "sql/spark_text.h"

namespace lochan::commands {

struct Rule {
  std::string label;  // "CHECK constraint positive".
  std::string sql;    // Spark's.

  std::string ToString() const { return label + " (" + sql + ")"; }
};

Rule CheckRule(const std::string& name, const std::string& condition);
Rule GenerationRule(const Field& column);
// The CHECK constraints and invariants. A row for which one is NULL breaks it.
std::vector<Rule> Conditions(const TableDefinition& definition);
// As in Spark, a struct with a NOT NULL field may not be NULL itself, outside arrays and maps.
std::vector<Rule> RequiredStructs(const Schema& schema);
// The columns, and fields of structs, that it names. Each once.
std::vector<const Field*> FieldsUsed(const Rule& rule, const Schema& schema);

struct BoundRule {
  sql::RowExpression expression;
  Type type;
};

// Throws, naming the rule, unless it can be evaluated for rows of `schema` as Spark would.
BoundRule Bind(Context& context, const Rule& rule, const Schema& schema);
// The same, and throws unless it is a BOOLEAN.
sql::RowExpression BindCondition(Context& context, const Rule& rule, const Schema& schema);

// SQL for a value as a message shows it.
sql::SqlText Shown(const sql::SqlText& value);
// SQL for the message "... is violated by a row with amount = -1".
sql::SqlText Violation(const Rule& rule, const Schema& schema);

}  // namespace lochan::commands
