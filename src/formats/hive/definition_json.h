// A folder has no metadata of its own, so the catalog keeps its definition, in this form. Pure.
#pragma once

#include <string>
#include <string_view>

#include "table/snapshot.h"

namespace lochan::hive {

std::string DefinitionToJson(const TableDefinition& definition);
// Throws kCorrupt.
TableDefinition DefinitionFromJson(std::string_view text);

}  // namespace lochan::hive
