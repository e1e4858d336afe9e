// The interactive shell. Main thread only.
#pragma once

#include "api/runner.h"
#include "cli/arguments.h"
#include "cli/streams.h"

namespace lochan::cli {

// Returns when the user quits. A statement that fails, or is cancelled, is reported and the shell goes on.
void RunShell(api::Runner& session, const SqlCommand& command, Output& out);

}  // namespace lochan::cli
