#include "commands/history/restore.h"

#include <fmt/format.h>

#include "commands/history/branches.h"
#include "commands/history/ref_names.h"
#include "commands/history/time_travel.h"
#include "commands/table_write.h"
#include "table/schema_evolution.h"

namespace lochan::commands {
namespace {

engine::AsOf Evaluate(Context& context, const sql::Restore& restore) {
  const bool by_version = restore.by == sql::Restore::By::kVersion;
  const sql::SqlText query = by_version ? "SELECT (" + restore.value + ")"
                                        : "SELECT epoch_ms(CAST((" + restore.value + ") AS TIMESTAMPTZ))";
  const std::vector<engine::TextRow> rows = context.engine.Fetch(query);
  if (rows.size() != 1 || !rows[0][0]) {
    throw Error(ErrorCode::kInvalid,
                {.what = "RESTORE needs one version or timestamp, and it may not be NULL"});
  }
  if (by_version) return engine::AsOfVersion{*rows[0][0]};
  return engine::AsOfTime{std::stoll(*rows[0][0])};
}

}  // namespace

void Run(Context& context, const sql::Restore& restore) {
  OpenTable target = context.resolver.ResolveTable(restore.table, Privilege::kModify);
  // A branch can be restored to any version, but only main has a record of where it was at each time.
  if (restore.by == sql::Restore::By::kVersion) target.is_selected = false;
  const std::shared_ptr<const Snapshot> past = SnapshotAsOf(target, Evaluate(context, restore));
  const std::optional<VersionId> version = past->Version();
  if (!version) throw Error(ErrorCode::kNotFound, {.what = "the main branch has no version to restore"});
  if (HasBranches(target) && SharesColumns(past->Definition().schema, target.snapshot->Definition().schema))
    CheckNotNull(context, target, RefsOf(target).RowsOf(*target.snapshot, version));
  TableWrite write(context, target, Operation::kRestore);
  write.RestoreTo(*past);
  write.Commit();
  context.sink.Outcome(fmt::format("restored {} to version {}", target.label, fmt::underlying(*version)));
}

}  // namespace lochan::commands
