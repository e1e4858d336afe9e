// `lochan demo`: a small shop's orders, from raw files to bronze, silver and gold tables. Main thread only.
#pragma once

#include "cli/arguments.h"
#include "cli/streams.h"

namespace lochan::cli {

// Works in the command's folder if that is new or empty, and otherwise in a new temporary one, so it never
// touches a lake that is in use. Makes that folder the process's working folder.
void RunDemo(const DemoCommand& command, Output& out);

}  // namespace lochan::cli
