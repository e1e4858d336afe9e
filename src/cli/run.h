// `lochan run`: its summary, its report and its exit status.
#pragma once

#include "cli/arguments.h"
#include "cli/streams.h"

namespace lochan::cli {

// Throws if a step failed.
void RunPipeline(const RunCommand& command, Output& out);

}  // namespace lochan::cli
