#include <fmt/format.h>

#include "commands/rows/change_query.h"
#include "commands/rows/rows.h"

namespace lochan::commands {

void Run(Context& context, const sql::Update& update) {
  const OpenTable target = context.resolver.ResolveTable(update.target.name, Privilege::kWriteRows);
  if (IsWrittenAlready(context, target)) return;
  TableWrite write(context, target, Operation::kUpdate);
  if (update.where) write.Describe(kPredicateParameter, update.where->Text());
  const ChangeQuery changes(context, write, update.target);
  const RowTally counts = changes.Apply(
      With(update.ctes) + "SELECT " + Join(changes.UpdateItems(changes.Assign(update.assignments)), ", ") +
      " FROM " + changes.Target() + (update.from ? ", " + *update.from : "") + " WHERE (" +
      update.where.value_or("true") + ")");
  write.Commit();
  context.sink.Outcome(fmt::format("updated {} in {}", Counted(counts.updated, "row"), write.Target().label));
}

void Run(Context& context, const sql::Delete& remove) {
  const OpenTable target = context.resolver.ResolveTable(remove.target.name, Privilege::kWriteRows);
  if (IsWrittenAlready(context, target)) return;
  TableWrite write(context, target, Operation::kDelete);
  if (remove.where) write.Describe(kPredicateParameter, remove.where->Text());
  const std::int64_t count =
      ChangeQuery(context, write, remove.target)
          .DeleteWhere(remove.ctes, remove.using_tables, remove.where.value_or("true"));
  write.Commit();
  context.sink.Outcome(fmt::format("deleted {} from {}", Counted(count, "row"), write.Target().label));
}

void Run(Context& context, const sql::Truncate& truncate) {
  const OpenTable target = context.resolver.ResolveTable(truncate.table, Privilege::kModify);
  if (IsWrittenAlready(context, target)) return;
  TableWrite write(context, target, Operation::kTruncate);
  write.RemoveAll();
  write.Commit();
  context.sink.Outcome("truncated " + write.Target().label);
}

}  // namespace lochan::commands
