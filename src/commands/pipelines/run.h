// `lochan run`: takes a pipeline's steps in order, once or round after round.
#pragma once

#include <functional>
#include <string_view>

#include "commands/context.h"
#include "commands/pipelines/run_request.h"

namespace lochan::commands {

// Does some work as one statement, which the audit log knows by this text, and then the upkeep that is due.
using StatementRunner = std::function<void(std::string_view, const std::function<void(Context&)>&)>;

// A step that fails is told in the report. The steps that read it are skipped, and the others go on.
void RunPipeline(const RunRequest& request, RunReport& report, const StatementRunner& run);

}  // namespace lochan::commands
