#include "commands/mirrors/alter_mirrors.h"

#include <fmt/format.h>

#include "commands/history/branches.h"
#include "commands/mirrors/mirror.h"
#include "commands/table_write.h"

namespace lochan::commands {

bool ListMirror(Context& context, const OpenTable& table, const std::string& format, bool is_listed) {
  TableDefinition definition = table.snapshot->Definition();
  (is_listed ? AddMirrorName : DropMirrorName)(definition.properties, format);
  if (definition == table.snapshot->Definition()) return false;
  TableWrite(context, table, Operation::kAlter, std::move(definition)).Commit();
  return true;
}

// Either can be repeated, and then finishes what a crash has cut short.
void Run(Context& context, const sql::ChangeMirror& change) {
  const OpenTable table = ResolveMain(context, change.table);
  const Mirror mirror(context, table, change.format);
  if (change.drop) {
    const bool was_listed = ListMirror(context, table, change.format, false);
    if (!was_listed && mirror.OwnFiles().empty())
      return context.sink.Outcome(fmt::format("{} has no {} mirror", table.label, change.format));
    if (!was_listed) mirror.Remove();
    return context.sink.Outcome("dropped " + mirror.Label());
  }
  ListMirror(context, table, change.format, true);
  mirror.Update();
  context.sink.Outcome(fmt::format("{} can also be read as {}", table.label,
                                   PathLabel(mirror.GetFormat().GetFormat(), table.table->Location())));
}

}  // namespace lochan::commands
