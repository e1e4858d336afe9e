// Copies rows from some of a table's files to new ones.
#pragma once

#include <string>
#include <vector>

#include "commands/context.h"
#include "table/compaction_plan.h"

namespace lochan::commands {

// Throws kUnsupported, naming `job`, for a folder of plain files.
void RequireVersions(const OpenTable& table, std::string_view job);

// A name under which queries read just these tasks.
sql::SqlText LendTasks(Context& context, const std::string& label, const Snapshot& columns,
                       std::vector<ScanTask> tasks);

// With lineage, and with no change feed. Throws as Table::BeginWrite does.
WriteLayout RewriteLayout(Table& table, const Snapshot& base);

// `source` is what follows FROM. The files are the caller's to commit or discard.
std::vector<DataFile> CopyRows(Context& context, const TableDefinition& definition, WriteLayout layout,
                               const sql::SqlText& source);

// Does what a Rewriter does.
std::vector<DataFile> RewriteJob(Context& context, const OpenTable& table, const Snapshot& base,
                                 const CompactionJob& job, const CompactionRules& rules);

}  // namespace lochan::commands
