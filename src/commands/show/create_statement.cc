#include "commands/show/create_statement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "commands/rules/rule.h"
#include "engine/defaults.h"
#include "engine/relation.h"
#include "table/contract_keys.h"
#include "table/partition_evolution.h"

namespace lochan::commands {
namespace {

std::string CommentClause(std::string_view separator, const std::string& comment) {
  return comment.empty() ? "" : fmt::format("{}COMMENT {}", separator, sql::QuoteString(comment));
}

std::string PropertiesClause(const Properties& properties) {
  std::vector<std::string> lines;
  for (const auto& [key, value] : properties)
    lines.push_back(fmt::format("  {} = {}", sql::QuoteString(key), sql::QuoteString(value)));
  return lines.empty() ? "" : fmt::format("\nTBLPROPERTIES (\n{})", fmt::join(lines, ",\n"));
}

std::string TypedRule(const std::string& stored) { return sql::TypedSource(stored, sql::Quoting::kRule); }

std::string DeclaredType(const Type& type);

// What follows a field's name.
std::string Declaration(const Field& field) {
  const std::string value = ValueClause(field);
  return fmt::format("{}{}{}{}", DeclaredType(field.type), field.required ? " NOT NULL" : "",
                     value.empty() ? "" : " " + value, CommentClause(" ", field.comment));
}

std::string DeclaredType(const Type& type) {
  if (!type.IsNested()) return TypeName(type);
  const bool is_struct = type.kind == TypeKind::kStruct;
  std::vector<std::string> parts;
  parts.reserve(type.children.size());
  for (const Field& child : type.children)
    parts.push_back(is_struct ? DisplayName(child.name) + ": " + Declaration(child)
                              : DeclaredType(child.type));
  return fmt::format("{}<{}>", is_struct ? "STRUCT" : (parts.size() == 1 ? "ARRAY" : "MAP"),
                     fmt::join(parts, ", "));
}

}  // namespace

Properties ShownProperties(const TableDefinition& definition) {
  Properties properties = definition.properties;
  ImposeContract({}, properties);
  if (!definition.sort_order.empty())
    properties[sql::kSortOrderProperty] = SortOrderSql(definition.sort_order, definition.schema);
  std::vector<std::string> names;
  names.reserve(definition.identifier_fields.size());
  for (const FieldId id : definition.identifier_fields)
    names.push_back(PartitionFieldSql({.source = id}, definition.schema));
  if (!names.empty()) properties[sql::kIdentifiersProperty] = fmt::format("[{}]", fmt::join(names, ","));
  return properties;
}

std::string CreateStatement(const OpenTable& table) {
  const TableDefinition& definition = table.snapshot->Definition();
  std::vector<std::string> columns;
  columns.reserve(definition.schema.columns.size());
  for (const Field& column : definition.schema.columns) {
    columns.push_back(fmt::format("  {} {}", DisplayName(column.name), Declaration(column)));
  }
  for (const auto& [name, condition] : definition.checks)
    columns.push_back(fmt::format("  CONSTRAINT {} CHECK ({})", DisplayName(name), TypedRule(condition)));
  // No statement declares an invariant, and a CHECK means the same. They follow the checks.
  const std::vector<Rule> conditions = Conditions(definition);
  for (std::size_t i = definition.checks.size(); i < conditions.size(); ++i)
    columns.push_back(fmt::format("  CHECK ({})", TypedRule(conditions[i].sql)));
  std::string text = fmt::format("CREATE TABLE {} (\n{})\nUSING {}", table.label, fmt::join(columns, ",\n"),
                                 ToUpper(table.table->GetFormat().Name()));
  if (!definition.partitioning.empty())
    text += fmt::format("\nPARTITIONED BY ({})", fmt::join(PartitionTerms(definition), ", "));
  if (!definition.clustering.empty()) text += fmt::format("\nCLUSTER BY ({})", ClusteringSql(definition));
  text += CommentClause("\n", definition.comment);
  if (table.name) text += "\nLOCATION " + sql::QuoteString(table.table->Location());

  return text + PropertiesClause(ShownProperties(definition));
}

std::string CreateStatement(const OpenView& view) {
  const ViewDefinition& definition = view.definition;
  std::string text = view.name.space == engine::kSessionNamespace
                         ? "CREATE TEMPORARY VIEW " + DisplayName(view.name.name)
                         : "CREATE VIEW " + view.name.ToString();
  std::vector<std::string> columns;
  const bool names_columns = !definition.column_names.empty() || definition.dialect != kOwnDialect;
  if (definition.columns.empty()) {
    for (const std::string& name : definition.column_names) columns.push_back(DisplayName(name));
  } else if (names_columns) {
    for (const Field& column : definition.columns)
      columns.push_back(DisplayName(column.name) + CommentClause(" ", column.comment));
  }
  if (!columns.empty()) text += fmt::format(" ({})", fmt::join(columns, ", "));
  return text + CommentClause("\n", definition.comment) + PropertiesClause(definition.properties) + "\nAS " +
         definition.sql;
}

std::vector<std::string> PartitionTerms(const TableDefinition& definition) {
  std::vector<std::string> terms;
  for (const PartitionField& field : definition.partitioning) {
    if (field.transform.kind != TransformKind::kVoid)
      terms.push_back(PartitionFieldSql(field, definition.schema));
  }
  return terms;
}

std::string ClusteringSql(const TableDefinition& definition) {
  std::vector<std::string> names;
  names.reserve(definition.clustering.size());
  for (const FieldId id : definition.clustering)
    names.push_back(PartitionFieldSql({.source = id}, definition.schema));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string ValueClause(const Field& field) {
  const FieldRules& rules = field.rules;
  if (const auto& identity = rules.identity) {
    return fmt::format("GENERATED {} AS IDENTITY (START WITH {} INCREMENT BY {})",
                       identity->takes_given_values ? "BY DEFAULT" : "ALWAYS", identity->start,
                       identity->step);
  }
  if (!rules.generated_sql.empty()) return "GENERATED ALWAYS AS (" + TypedRule(rules.generated_sql) + ")";
  if (!rules.default_sql.empty())
    return "DEFAULT " + sql::TypedSource(rules.default_sql, sql::Quoting::kDefault);
  // No statement gives a nested type a default value.
  if (!field.write_default || field.type.IsNested()) return "";
  return "DEFAULT " + engine::Literal(*field.write_default, field.type);
}

}  // namespace lochan::commands
