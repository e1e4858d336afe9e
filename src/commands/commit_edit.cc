#include "commands/commit_edit.h"

#include <utility>

#include "table/commit.h"

namespace lochan::commands {

void CommitEdit(Context& context, const OpenTable& target, std::shared_ptr<const MetadataEdit> edit) {
  if (!edit) return;
  const Change change{
      .operation = Operation::kEdit, .commit_id = context.services.ids.NewUuid(), .edit = std::move(edit)};
  const CommitReport report =
      Commit(*target.table, target.snapshot, change, context.services, context.cancellation);
  for (const std::string& warning : report.warnings) context.sink.Warning(warning);
}

}  // namespace lochan::commands
