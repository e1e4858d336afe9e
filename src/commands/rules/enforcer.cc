#include "commands/rules/enforcer.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "commands/rules/rule.h"
#include "engine/defaults.h"
#include "table/schema_evolution.h"

namespace lochan::commands {
namespace {

using sql::SqlText;
using Items = std::vector<SqlText>;

constexpr const char* kAction = "__lochan_action";

SqlText IsGiven(const Field& column) { return sql::QuoteName(column.name) + " IS NOT NULL"; }
SqlText Given(const Field& column) { return "struct_extract(" + sql::QuoteName(column.name) + ", 'given')"; }

SqlText Require(const SqlText& value, const SqlText& when, const SqlText& problem) {
  return "lochan_require(" + value + ", CASE WHEN " + when + " THEN " + problem + " END)";
}

// Not a WHERE, which the optimizer may move to rows that are never written.
SqlText Replacing(const SqlText& rows, const Items& items) {
  if (items.empty()) return rows;
  return "SELECT * REPLACE (" + Join(items, ", ") + ") FROM (" + rows + ") AS " + sql::kRowAlias;
}

SqlText Generated(Context& context, const Field& column, const Schema& schema, const SqlText& has_values) {
  const Rule rule = GenerationRule(column);
  const SqlText value = engine::StoreAs(Bind(context, rule, schema).expression.text, column);
  const SqlText problem = Violation(rule, schema) + " || ': it must be ' || " + Shown(value) +
                          " || ', and is given ' || " + Shown(Given(column));
  return Require("CASE WHEN " + has_values + " THEN " + value + " END", IsGiven(column),
                 "CASE WHEN " + Given(column) + " IS DISTINCT FROM " + value + " THEN " + problem + " END");
}

Cell DefaultNow(Context& context, const Field& column) {
  if (!column.type.IsOrdered()) return {};
  const std::optional<std::string> text =
      context.engine.Fetch("SELECT " + Offer(std::nullopt, column)).at(0).at(0);
  if (!text) return {};
  return {context.engine.Constant(engine::StoreAs(sql::QuoteString(*text), column)).value()};
}

}  // namespace

bool IsComputed(const Field& column) { return column.rules.identity || !column.rules.generated_sql.empty(); }

SqlText Offer(const std::optional<SqlText>& value, const Field& column) {
  if (!IsComputed(column)) return engine::StoreAs(value ? *value : engine::DefaultValue(column), column);
  if (value) return "struct_pack(given := " + engine::StoreAs(*value, column) + ")";
  return "CAST(NULL AS STRUCT(given " + engine::EngineTypeName(column.type) + "))";
}

SqlText LoadedOffer(const SqlText& value, const Field& column) {
  const bool lacks_cell = !column.rules.default_sql.empty() && !column.type.IsOrdered();
  if (!IsComputed(column) && !lacks_cell) return Offer(value, column);
  return "CASE WHEN " + value + " IS NULL THEN " + Offer(std::nullopt, column) + " ELSE " +
         Offer(value, column) + " END";
}

std::vector<Field> ColumnsForLoading(Context& context, std::vector<Field> columns) {
  for (Field& column : columns) {
    if (IsComputed(column)) column.required = false;
    if (!column.rules.default_sql.empty()) column.write_default = DefaultNow(context, column);
  }
  return columns;
}

// What a query has before the table's columns, and how to tell what each of its rows does.
struct Enforcer::RowKinds {
  Items leading = {};
  SqlText is_new = "true";
  SqlText has_values = "true";
};

SqlText Enforcer::NewRows(const TableDefinition& definition, const SqlText& offers) {
  return Enforce(definition, offers, {});
}

SqlText Enforcer::ChangedRows(const TableDefinition& definition, const SqlText& changes) {
  const int insert = fmt::underlying(engine::RowAction::kInsert);
  const int update = fmt::underlying(engine::RowAction::kUpdate);
  return Enforce(definition, changes,
                 {.leading = {kAction, engine::kFileColumn, engine::kPositionColumn},
                  .is_new = fmt::format("{} = {}", kAction, insert),
                  .has_values = fmt::format("{} IN ({}, {})", kAction, insert, update)});
}

SqlText Enforcer::Enforce(const TableDefinition& definition, SqlText rows, const RowKinds& kinds) {
  const Schema& schema = definition.schema;
  Items names = kinds.leading;
  Items numbered;
  Items generated;
  for (const Field& column : schema.columns) {
    names.emplace_back(sql::QuoteName(column.name));
    if (column.rules.identity) {
      numbered.push_back(Numbered(column, kinds) + " AS " + names.back());
    } else if (IsComputed(column)) {
      generated.push_back(Generated(context_, column, schema, kinds.has_values) + " AS " + names.back());
    }
  }
  SqlText problems;
  std::vector<Rule> rules = Conditions(definition);
  if (format_.StoresRules()) std::ranges::move(RequiredStructs(schema), std::back_inserter(rules));
  for (const Rule& rule : rules) {
    // Binding comes first, since its error names a rule that cannot even be read.
    const SqlText condition = BindCondition(context_, rule, schema).text;
    problems += " WHEN " + condition + " IS NOT TRUE THEN " + Violation(rule, schema);
  }
  if (numbered.empty() && generated.empty() && problems.Empty()) return rows;

  rows = "SELECT * FROM (" + rows + ") AS " + sql::kRowAlias + "(" + Join(names, ", ") + ")";
  rows = Replacing(Replacing(rows, numbered), generated);
  if (problems.Empty()) return rows;
  return Replacing(rows,
                   {Require(names[0], kinds.has_values, "CASE" + problems + " END") + " AS " + names[0]});
}

SqlText Enforcer::Numbered(const Field& column, const RowKinds& kinds) {
  std::shared_ptr<Counter>& counter = counters_[column.id];
  if (!counter) counter = std::make_shared<Counter>(column);
  SqlText value = "CASE WHEN " + kinds.is_new + " AND NOT (" + IsGiven(column) + ") THEN " +
                  context_.engine.NextOf(counter) + " ELSE " + Given(column) + " END";
  if (column.rules.identity->takes_given_values) return value;
  const std::string problem = fmt::format(
      "column {} is GENERATED ALWAYS AS IDENTITY, so it must be left out or DEFAULT, and is given ",
      DisplayName(column.name));
  return Require(value, kinds.is_new + " AND " + IsGiven(column),
                 sql::QuoteString(problem) + " || " + Shown(Given(column)));
}

std::optional<TableDefinition> Enforcer::Counted(const TableDefinition& definition) const {
  if (counters_.empty()) return std::nullopt;
  TableDefinition counted = definition;
  for (const auto& [id, counter] : counters_) EditField(counted.schema, id).rules.identity = counter->Now();
  if (counted == definition) return std::nullopt;
  return counted;
}

}  // namespace lochan::commands
