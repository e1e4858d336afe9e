// All that a materialized view's result depends on, and how that differs from its last refresh.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/pipelines/step_table.h"
#include "engine/outline.h"

namespace lochan::commands {

struct ChangedInput {
  OpenTable table;
  std::optional<VersionId> since;
};

class ViewInputs {
 public:
  // `outline` is of the view's query with its expectations.
  ViewInputs(Context& context, const sql::Step& step, const engine::Outline& outline);

  // What makes the last result of no use, if anything does. Then `Changed` means nothing.
  std::optional<std::string> Upset(StepTable& table) const;
  // What may have changed the result with no commit to tell of it. Empty if nothing may.
  const std::string& VariesBy() const { return varies_by_; }
  std::vector<ChangedInput> Changed(const StepTable& table) const;

  // Call it once the rows are written.
  void Note(StepTable& table, TableWrite& write) const;

 private:
  std::vector<OpenTable> tables_;
  std::string meaning_;
  std::string varies_by_;
};

}  // namespace lochan::commands
