// Turns what CREATE TABLE and ALTER TABLE declare into the neutral model. Errors point at the declaration.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

// With the format's own types and no ids. A DEFAULT is the write default, unless the format stores rules: see
// DeclareRules.
std::vector<Field> DeclaredColumns(Context& context, const std::vector<sql::ColumnDefinition>& columns,
                                   const Format& format);
// For a format that stores rules, where a struct's fields have no defaults.
Error NoInnerDefault(const Field& field);
// Nullopt for NULL. Throws unless `value` is a constant that the field can hold and have for a default.
std::optional<Cell> DeclaredDefault(Context& context, const sql::SqlText& value, const Field& field);

Transform DeclaredTransform(const sql::PartitionTerm& term);
SortOrder DeclaredSortOrder(Context& context, const std::vector<sql::SortTerm>& terms, const Schema& schema);
// Each field once.
std::vector<FieldId> DeclaredFields(Context& context, const std::vector<sql::Name>& names,
                                    const Schema& schema);

// Runs `work`, and points its errors at `name`.
void AtName(Context& context, const sql::Name& name, const std::function<void()>& work);

}  // namespace lochan::commands
