// Runs a statement again when another writer commits first.
#pragma once

#include <functional>

#include "commands/context.h"

namespace lochan::commands {

// Runs `statement`, and after kConflict runs it again on fresh snapshots, `max_runs` times in all. The
// expiry of a version that it reads counts as a conflict.
void RetryLostRaces(Context& context, const std::function<void()>& statement, int max_runs = 20);

}  // namespace lochan::commands
