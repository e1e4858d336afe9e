// VACUUM, and what it shares with all else that deletes a living table's files.
#pragma once

#include <cstdint>
#include <string_view>

#include "commands/context.h"
#include "table/clean_up.h"

namespace lochan::commands {

void Run(Context& context, const sql::Vacuum& vacuum);

// The whole table, if its files are this lake's to delete. `job` names the statement for errors.
OpenTable ResolveForCleanUp(Context& context, const sql::Name& name, std::string_view job);
// Keeps what was the table at any time in the last `retain_ms`.
CleanUpRules VacuumRules(const Context& context, std::int64_t retain_ms);
// Spares what other tables of the catalog need. Shows the warnings.
CleanUpReport CleanUpTable(Context& context, const OpenTable& table, CleanUpRules rules);
// Tells of the files that stayed though the table no longer needs them.
void WarnOfSpared(Context& context, const CleanUpReport& report);

}  // namespace lochan::commands
