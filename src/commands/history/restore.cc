#include "commands/history/restore.h"

#include <fmt/format.h>

#include "commands/history/branches.h"
#include "commands/history/ref_names.h"
#include "commands/history/time_travel.h"
#include "commands/table_write.h"
#include "commands/upkeep/rewrite.h"
#include "table/file_groups.h"
#include "table/schema_evolution.h"

namespace lochan::commands {

namespace {

// Only the files that differ are copied. Their rows keep their keys, and are otherwise new.
void CopyBack(Context& context, const OpenTable& target, const Snapshot& past) {
  std::optional<Difference> difference = target.table->Diff(past, *target.snapshot);
  if (!difference)
    throw Error(ErrorCode::kConflict, {.what = "conflict: another writer changed the table's history"});
  TableWrite write(context, target, Operation::kRestore, past.Definition());
  std::vector<DataFile> files;
  files.reserve(difference->added.size());
  for (ScanTask& task : difference->added) files.push_back(std::move(task.file));
  write.RemoveFiles(std::move(files), {});
  write.InsertStored(fmt::format("SELECT *, {} FROM ", StampColumn(Stamp::kKey).name) +
                     LendTasks(context, target.label, past, std::move(difference->removed)));
  write.Commit();
}

}  // namespace

void RestoreTo(Context& context, const OpenTable& target, const Snapshot& past) {
  if (!target.table->GetFormat().RelistsFiles()) return CopyBack(context, target, past);
  TableWrite write(context, target, Operation::kRestore);
  write.RestoreTo(past);
  write.Commit();
}

void Run(Context& context, const sql::Restore& restore) {
  OpenTable target = context.resolver.ResolveTable(restore.table, Privilege::kModify);
  // A branch can be restored to any version, but only main has a record of where it was at each time.
  if (restore.to.by == sql::AsOf::By::kVersion) target.is_selected = false;
  const std::shared_ptr<const Snapshot> past = SnapshotAsOf(target, Evaluate(context, restore.to));
  const std::optional<VersionId> version = past->Version();
  if (!version) throw Error(ErrorCode::kNotFound, {.what = "the main branch has no version to restore"});
  if (HasBranches(target) && SharesColumns(past->Definition().schema, target.snapshot->Definition().schema))
    CheckNotNull(context, target, RefsOf(target).RowsOf(*target.snapshot, version));
  RestoreTo(context, target, *past);
  context.sink.Outcome(fmt::format("restored {} to version {}", target.label, fmt::underlying(*version)));
}

}  // namespace lochan::commands
