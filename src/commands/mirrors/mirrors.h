// What a table's mirrors ask of the statements that write to it, clean it up or check it. For a table with
// none, none of these makes a request.
#pragma once

#include <string>
#include <vector>

#include "commands/mirrors/mirror.h"
#include "table/clean_up.h"

namespace lochan::commands {

// Those that the table's snapshot lists, and that Lochan can keep. They borrow `table`.
std::vector<Mirror> MirrorsOf(Context& context, const OpenTable& table);

// The change without its effect on the list of mirrors, if it has one only by restoring an old definition.
std::optional<Change> KeepingMirrors(const OpenTable& target, const Change& change);

// Before a commit. Throws, with the way round, if a mirror could not show its result.
void CheckMirrors(Context& context, const OpenTable& target, const Change& change);

// After a commit, which has landed whatever happens here: a failure is a warning.
void UpdateMirrors(Context& context, const OpenTable& target, const Change& change,
                   const CommitReport& report);
void UpdateMirrorsAfterCompaction(Context& context, const OpenTable& target);

// Before a clean-up, which `rules` are then fit for. Unless it is a dry run, the mirrors are brought up to
// date, and let go of the files that the table is about to. Throws if one cannot.
void PrepareMirrorsForCleanUp(Context& context, const OpenTable& table, CleanUpRules& rules);

// Throws kReadOnly if the table is itself a mirror.
void RequireNoMirror(const std::string& label, const Table& table, const Snapshot& snapshot);

}  // namespace lochan::commands
