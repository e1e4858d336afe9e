#include "commands/procedures/versions.h"

#include <fmt/format.h>

#include "commands/listing.h"
#include "commands/table_write.h"

namespace lochan::commands {
namespace {

Cell IdCell(std::optional<VersionId> version) { return version ? Cell{fmt::underlying(*version)} : Cell{}; }

engine::ListedRelation Restore(Context& context, const OpenTable& target, const Snapshot& earlier) {
  TableWrite write(context, target, Operation::kRestore);
  write.RestoreTo(earlier.Version().value());
  write.Commit();
  return Listing(
      {Column("previous_snapshot_id", TypeKind::kLong), Column("current_snapshot_id", TypeKind::kLong)},
      {{IdCell(target.snapshot->Version()), IdCell(target.table->Latest()->Version())}});
}

}  // namespace

engine::ListedRelation RollbackToSnapshot(Context& context, const Arguments& arguments) {
  const OpenTable target = context.resolver.ResolveTable(arguments.TableName(), Privilege::kModify);
  return Restore(context, target, *target.table->AtVersion(VersionId{*arguments.Long("snapshot_id")}));
}

engine::ListedRelation RollbackToTimestamp(Context& context, const Arguments& arguments) {
  const OpenTable target = context.resolver.ResolveTable(arguments.TableName(), Privilege::kModify);
  return Restore(context, target, *target.table->AtTime(*arguments.TimeMs("timestamp")));
}

}  // namespace lochan::commands
