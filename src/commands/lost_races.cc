#include "commands/lost_races.h"

#include "table/commit.h"

namespace lochan::commands {
namespace {

void RunBlamingExpiry(Context& context, const std::function<void()>& statement) {
  try {
    statement();
  } catch (const Error& error) {
    context.resolver.BlameExpiry(error);
    throw;
  }
}

}  // namespace

void RetryLostRaces(Context& context, const std::function<void()>& statement, int max_runs) {
  for (int run = 1;; ++run) {
    try {
      return RunBlamingExpiry(context, statement);
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kConflict || run == max_runs) throw;
      if (context.resolver.GetTransaction() != nullptr) throw;
    }
    context.engine.EndStatement();
    context.resolver.EndStatement();
    BackOff(run, context.services);
  }
}

}  // namespace lochan::commands
