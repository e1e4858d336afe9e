// `lochan serve`, which runs until Ctrl-C or SIGTERM.
#pragma once

#include "cli/arguments.h"
#include "cli/streams.h"

namespace lochan::cli {

void RunServe(const ServeCommand& command, Output& out);

}  // namespace lochan::cli
