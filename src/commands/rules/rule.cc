#include "commands/rules/rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "commands/rows/columns.h"

namespace lochan::commands {
namespace {

using sql::SqlText;

constexpr int kMaxShownCharacters = 200;

void AddInvariants(const Schema& schema, const std::vector<Field>& fields, std::vector<Rule>& rules) {
  for (const Field& field : fields) {
    if (!field.rules.invariant_sql.empty())
      rules.push_back({"the invariant of column " + schema.DottedName(field.id), field.rules.invariant_sql});
    AddInvariants(schema, field.type.children, rules);
  }
}

void AddRequiredStructs(const std::vector<Field>& fields, const std::string& prefix,
                        std::vector<Rule>& rules) {
  for (const Field& field : fields) {
    if (field.type.kind != TypeKind::kStruct) continue;
    const std::string name = prefix + sql::SparkName(field.name);
    const auto required = std::ranges::find(field.type.children, true, &Field::required);
    if (required != field.type.children.end())
      rules.push_back({"the NOT NULL of its field " + DisplayName(required->name), name + " IS NOT NULL"});
    AddRequiredStructs(field.type.children, name + ".", rules);
  }
}

}  // namespace

std::vector<Rule> RequiredStructs(const Schema& schema) {
  std::vector<Rule> rules;
  AddRequiredStructs(schema.columns, "", rules);
  return rules;
}

Rule CheckRule(const std::string& name, const std::string& condition) {
  return {"CHECK constraint " + DisplayName(name), condition};
}

Rule GenerationRule(const Field& column) {
  return {"generated column " + DisplayName(column.name), column.rules.generated_sql};
}

std::vector<Rule> Conditions(const TableDefinition& definition) {
  std::vector<Rule> rules;
  rules.reserve(definition.checks.size());
  for (const auto& [name, condition] : definition.checks) rules.push_back(CheckRule(name, condition));
  AddInvariants(definition.schema, definition.schema.columns, rules);
  return rules;
}

std::vector<const Field*> FieldsUsed(const Rule& rule, const Schema& schema) {
  std::vector<const Field*> fields;
  for (const std::vector<std::string>& name : sql::NamesIn(rule.sql)) {
    // A name may go on into an array or a map.
    const Field* field = nullptr;
    for (std::size_t parts = name.size(); parts > 0 && field == nullptr; --parts)
      field = FindPath(schema.columns, std::span(name).first(parts));
    if (field != nullptr && std::ranges::count(fields, field) == 0) fields.push_back(field);
  }
  return fields;
}

BoundRule Bind(Context& context, const Rule& rule, const Schema& schema) {
  std::vector<SqlText> columns = {"NULL AS __lochan_none"};
  for (const Field& column : schema.columns)
    columns.push_back(engine::StoreAs("NULL", column) + " AS " + sql::QuoteName(column.name));
  try {
    sql::RowExpression expression = sql::TranslateSparkExpression(rule.sql);
    const std::vector<Field> results =
        context.engine.DescribeAsFields("SELECT " + expression.text + " AS result FROM (SELECT " +
                                        Join(columns, ", ") + ") AS " + sql::kRowAlias);
    return {std::move(expression), results.at(0).type};
  } catch (const Error& error) {
    throw Error(error.Code(),
                {.what = fmt::format("{}: {}", rule.ToString(), error.Text().what),
                 .next = "the manual's page on constraints lists what a table's rules may use"});
  }
}

sql::RowExpression BindCondition(Context& context, const Rule& rule, const Schema& schema) {
  BoundRule bound = Bind(context, rule, schema);
  if (bound.type.kind == TypeKind::kBoolean) return std::move(bound.expression);
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} gives {}, and not BOOLEAN", rule.ToString(), TypeName(bound.type))});
}

SqlText Shown(const SqlText& value) {
  return "coalesce(left(CAST(" + value + fmt::format(" AS VARCHAR), {}), 'NULL')", kMaxShownCharacters);
}

SqlText Violation(const Rule& rule, const Schema& schema) {
  SqlText message = sql::QuoteString(rule.ToString() + " is violated by a row");
  std::string separator = " with ";
  for (const Field* field : FieldsUsed(rule, schema)) {
    std::vector<SqlText> path;
    for (const Field* step : schema.PathTo(field->id)) path.emplace_back(sql::QuoteName(step->name));
    message += " || " + sql::QuoteString(separator + schema.DottedName(field->id) + " = ") + " || " +
               Shown(Join(path, "."));
    separator = ", ";
  }
  return message;
}

}  // namespace lochan::commands
