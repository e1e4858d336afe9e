// The `lochan` program. Owns the process's signals, locale and standard streams, so it runs once.
#pragma once

namespace lochan::cli {

// Returns the exit status.
int Main(int argc, char** argv);

}  // namespace lochan::cli
