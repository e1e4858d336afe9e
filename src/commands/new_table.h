// Turns columns and options into a table's definition, and a definition into a table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

// By name, or the default for an empty name. Throws kUnsupported.
const Format& ChooseFormat(const Context& context, const std::string& name);

// Appends a column, with the nearest type that the format has.
void AddStoredColumn(Schema& schema, Field column, const Format& format);

// Throws kInvalid for a name that is reserved.
void CheckColumnName(const std::string& name);
// With the nearest type that the format has. Checks the name too.
Field StoredField(Field field, const Format& format);

// The table's definition with whatever `incoming` has and it lacks, by name: columns, and fields of structs.
// Types are widened where the format would have that. Nullopt if nothing changes.
std::optional<TableDefinition> Evolve(const OpenTable& target, const std::vector<Field>& incoming);

// A table that appears when a TableWrite with Operation::kCreate commits, which throws kAlreadyExists if
// another writer took the name first. Its namespace must exist.
OpenTable StageTable(Context& context, const sql::Name& name, const Format& format,
                     const TableDefinition& definition,
                     const std::optional<std::string>& location = std::nullopt);

}  // namespace lochan::commands
