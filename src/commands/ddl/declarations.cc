#include "commands/ddl/declarations.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <string>

#include "commands/new_table.h"
#include "table/partition_evolution.h"
#include "table/schema_evolution.h"

namespace lochan::commands {
namespace {

void ApplyOptions(Context& context, const sql::FieldOptions& options, const Format& format, Field& field) {
  field.required = options.not_null;
  field.comment = options.comment;
  if (options.default_value && !format.StoresRules())
    field.write_default = DeclaredDefault(context, options.default_value->value, field);
}

// Takes one of `options` for each field of a struct, in the order in which they were written.
void ApplyInnerOptions(Context& context, std::span<const sql::FieldOptions>& options, const Format& format,
                       Type& type) {
  for (Field& child : type.children) {
    if (type.kind == TypeKind::kStruct && !options.empty()) {
      if (options.front().default_value && format.StoresRules()) throw NoInnerDefault(child);
      ApplyOptions(context, options.front(), format, child);
      options = options.subspan(1);
    }
    ApplyInnerOptions(context, options, format, child.type);
  }
}

}  // namespace

std::vector<Field> DeclaredColumns(Context& context, const std::vector<sql::ColumnDefinition>& columns,
                                   const Format& format) {
  if (columns.empty()) return {};
  const bool is_instant = format.PlainTimestamp() == TypeKind::kTimestampTz;
  std::vector<sql::SqlText> casts;
  casts.reserve(columns.size());
  for (const sql::ColumnDefinition& column : columns) {
    casts.push_back("CAST(NULL AS " + (is_instant ? column.type_if_instant : column.type_if_zoneless) +
                    ") AS " + sql::QuoteName(column.name.parts.back()));
  }
  std::vector<Field> fields = context.engine.DescribeAsFields("SELECT " + Join(casts, ", "));
  for (std::size_t i = 0; i < fields.size(); ++i) {
    AtName(context, columns[i].name, [&] {
      fields[i] = StoredField(std::move(fields[i]), format);
      ApplyOptions(context, columns[i].options, format, fields[i]);
      std::span<const sql::FieldOptions> inner = columns[i].inner_options;
      ApplyInnerOptions(context, inner, format, fields[i].type);
    });
  }
  return fields;
}

Error NoInnerDefault(const Field& field) {
  return {ErrorCode::kUnsupported,
          {.what = fmt::format("{} is a field of a struct, and in this format only a column takes a DEFAULT",
                               DisplayName(field.name)),
           .next = "give the value in each INSERT"}};
}

std::optional<Cell> DeclaredDefault(Context& context, const sql::SqlText& value, const Field& field) {
  const auto evaluate = [&](const sql::SqlText& expression) {
    if (std::optional<Value> constant = context.engine.Constant(expression)) return *std::move(constant);
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the DEFAULT of {} is not a constant", DisplayName(field.name)),
                 .next = "a table stores one value for a default: give this one in each INSERT"});
  };
  if (evaluate("(" + value + ") IS NULL") == Value(true)) return std::nullopt;
  // Iceberg's spec forbids a default for the other types, except for nested ones. Its reference
  // implementation refuses those too, in old schemas as well.
  if (field.type.IsOrdered()) {
    const Value stored = evaluate(engine::StoreAs(value, field));
    // The engine has a few values that no table holds, such as the time 24:00.
    const std::string text = ToText(stored, field.type);
    if (FromText(text, field.type)) return Cell{stored};
    throw Error(ErrorCode::kBadValue,
                {.what = fmt::format("column {} is {} and cannot hold {}", DisplayName(field.name),
                                     TypeName(field.type), text)});
  }
  throw Error(
      ErrorCode::kUnsupported,
      {.what = fmt::format("the DEFAULT of {} must be NULL: Spark cannot open a table that has one for {}",
                           DisplayName(field.name), TypeName(field.type)),
       .next = field.type.kind == TypeKind::kStruct ? "give its fields defaults: STRUCT<x: INT DEFAULT 0>"
                                                    : "give the value in each INSERT"});
}

Transform DeclaredTransform(const sql::PartitionTerm& term) {
  using enum TransformKind;
  static const std::map<std::string, TransformKind> kKinds = {
      {"identity", kIdentity}, {"bucket", kBucket}, {"truncate", kTruncate}, {"year", kYear},
      {"month", kMonth},       {"day", kDay},       {"hour", kHour},         {"void", kVoid}};
  return {kKinds.at(term.transform), term.argument};
}

SortOrder DeclaredSortOrder(Context& context, const std::vector<sql::SortTerm>& terms, const Schema& schema) {
  SortOrder order;
  for (const sql::SortTerm& sort : terms) {
    AtName(context, sort.term.column, [&] {
      order.push_back({.source = FieldAt(schema, sort.term.column.parts).id,
                       .transform = DeclaredTransform(sort.term),
                       .descending = sort.descending,
                       .nulls_first = sort.nulls_first});
      CheckSortField(schema, order.back());
    });
  }
  return order;
}

std::vector<FieldId> DeclaredFields(Context& context, const std::vector<sql::Name>& names,
                                    const Schema& schema) {
  std::vector<FieldId> fields;
  for (const sql::Name& name : names) {
    AtName(context, name, [&] {
      const FieldId id = FieldAt(schema, name.parts).id;
      if (std::ranges::count(fields, id) == 0) fields.push_back(id);
    });
  }
  return fields;
}

void AtName(Context& context, const sql::Name& name, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    throw error.At(context.resolver.Locate(name));
  }
}

}  // namespace lochan::commands
