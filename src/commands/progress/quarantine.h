// The table NAME_quarantine, which holds the rows that could not go into NAME, each with the reason.
//
// Two tables cannot commit together in every format. So rejects first lie in side files that NAME's commit
// names. The quarantine then takes them under that commit's number, and only then are the files deleted.
#pragma once

#include <string>

#include "commands/progress/side_files.h"

namespace lochan::commands {

inline constexpr std::string_view kQuarantineSuffix = "_quarantine";

// For a table that has a name: bronze.orders_quarantine.
TableName QuarantineName(const OpenTable& table);
// What a writer of the table is called in the commits to its quarantine.
std::string QuarantineWriter(const std::string& writer, const Table& table);
// Throws unless this session could write the table's quarantine.
void RequireQuarantine(Context& context, const OpenTable& table);
// Makes it empty, if there is none, so that it can be queried before any row is rejected.
void MakeQuarantine(Context& context, const OpenTable& table);
// From a query of the reason, the source and the row, to one of the quarantine's columns.
sql::SqlText Stamped(const sql::SqlText& rejects);

// Does nothing if it has been done. With kOverwrite, they take the place of the quarantine's rows.
void Quarantine(Context& context, const OpenTable& table, const WriterProgress& mark,
                const SideFiles& rejects, Operation operation);

}  // namespace lochan::commands
