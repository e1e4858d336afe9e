// OPTIMIZE, and what it shares with the procedures and with automatic upkeep.
#pragma once

#include <vector>

#include "commands/context.h"
#include "table/compaction.h"

namespace lochan::commands {

void Run(Context& context, const sql::Optimize& optimize);

// Those of a plain OPTIMIZE, by the table's properties and its clustering.
CompactionRules UsualRules(const OpenTable& table);
// Throws kInvalid unless the columns can order the rows of a partition.
void SetZOrder(Context& context, const OpenTable& table, const std::vector<sql::Name>& columns,
               CompactionRules& rules);
// The files that may hold rows that pass `where`.
Predicate FilterOf(Context& context, const OpenTable& table, const sql::SqlText& where);

// `parameters` are for the history. Shows the warnings.
CompactionReport CompactTable(Context& context, const OpenTable& table, const CompactionRules& rules,
                              Properties parameters = {});

}  // namespace lochan::commands
