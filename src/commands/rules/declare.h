// What CREATE TABLE and ALTER TABLE say about a table's rules. Only rules that Spark and Lochan evaluate
// alike are stored. Errors point at the declaration.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

// For a definition whose columns and properties are those of `create`: the columns' defaults, generation and
// identity, and the CHECK constraints.
void DeclareRules(Context& context, const sql::CreateTable& create, const Format& format,
                  TableDefinition& definition);
// Whether a table that has `found`, with the same columns, has every rule of `declared`.
bool HasRules(const TableDefinition& found, const TableDefinition& declared);
// For a format that stores rules.
void SetDefaultRule(Context& context, const sql::ColumnDefault& given, Field& column);
// For ZORDER BY and CLUSTER BY. Throws kInvalid for a column that no statistics could help with.
std::vector<FieldId> OrderedFields(Context& context, const std::vector<sql::Name>& columns,
                                   const Schema& schema);
void SetClustering(Context& context, const std::vector<sql::Name>& columns, const Format& format,
                   TableDefinition& definition);

// Throws unless the rows of `table` meet it.
void AddCheck(Context& context, const sql::AddCheck& add, const sql::Name& table, const Format& format,
              TableDefinition& definition);
void DropCheck(const sql::DropCheck& drop, TableDefinition& definition);
// Moves the column's counter past the values that `table` holds.
void SyncIdentity(Context& context, const sql::Name& table, Field& column);

// Throws if a change of columns takes away, renames or retypes one that a rule needs.
void CheckRulesSurvive(const Schema& before, const TableDefinition& after);

}  // namespace lochan::commands
