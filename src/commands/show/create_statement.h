// The statement that would make a table or view again.
#pragma once

#include <string>
#include <vector>

#include "commands/resolver.h"

namespace lochan::commands {

std::string CreateStatement(const OpenTable& table);
std::string CreateStatement(const OpenView& view);

// The terms of PARTITIONED BY.
std::vector<std::string> PartitionTerms(const TableDefinition& definition);

// With the sort order and the identifier fields, as Spark shows them and CREATE TABLE takes them.
Properties ShownProperties(const TableDefinition& definition);

// "a, b.c".
std::string ClusteringSql(const TableDefinition& definition);
// "DEFAULT 0" or "GENERATED ALWAYS AS (...)". Empty if the field has neither.
std::string ValueClause(const Field& field);

}  // namespace lochan::commands
