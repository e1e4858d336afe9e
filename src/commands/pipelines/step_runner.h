// Keeps one step's table up to date through a run. One thread at a time.
#pragma once

#include <memory>

#include "commands/pipelines/step_table.h"

namespace lochan::commands {

// How the table of one kind of step takes what is new.
class Refresher {
 public:
  virtual ~Refresher() = default;

  // Makes one commit at most, and sets the report's status. Returns whether there is more to take.
  virtual bool Refresh(Context& context, StepReport& report) = 0;
};

std::unique_ptr<Refresher> MakeStreaming(StepRun& run);
std::unique_ptr<Refresher> MakeMaterializer(StepRun& run);
std::unique_ptr<Refresher> MakeSparkMaterializer(StepRun& run);

class StepRunner {
 public:
  // Borrows the step and the request. `space` is where its names are looked up.
  StepRunner(const sql::Step& step, std::string space, const RunRequest& request, const RunReport& run);

  // A statement's worth of work, of which `report` is told even if it throws. Returns whether to go on.
  bool Advance(Context& context, StepReport& report);
  // Everything that the step found has been taken, or it has failed.
  void EndRound() { run_.is_first_round = false; }
  // Tells the run log all that the step has done so far.
  void Log(Context& context, const StepReport& total) const;
  bool IsDoneBefore(Context& context) const;

 private:
  bool Try(Context& context, StepReport& report);
  StepKey Key(Context& context) const;

  StepRun run_;
  const std::string space_;
  std::unique_ptr<Refresher> refresher_;
  int failed_creations_ = 0;
};

// From here on, names are looked up there.
void UseNamespace(Context& context, const std::string& space);

}  // namespace lochan::commands
