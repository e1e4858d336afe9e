// Drives writers and readers of one table through faults, below SQL, and checks each history against a serial
// model.
#include <CLI/CLI.hpp>

#include "world.h"

namespace lochan::simulation {
namespace {

int Main(int argc, char** argv) {
  const std::map<std::string, Bug> bugs = {{"no-conditions", Bug::kNoConditions},
                                           {"no-conflicts", Bug::kNoConflicts},
                                           {"hasty-clean-up", Bug::kHastyCleanUp},
                                           {"hasty-vacuum", Bug::kHastyVacuum}};
  CLI::App app;
  std::string bug;
  std::uint64_t first_seed = 1;
  std::uint64_t schedules = 1;
  Options options;
  std::string& format = options.format;
  app.add_option("FORMAT", format)->required()->check(CLI::IsMember({"iceberg", "delta", "hudi"}));
  app.add_option("--seed", first_seed, "That of the first schedule");
  app.add_option("--schedules", schedules, "How many to run");
  app.add_option("--plant", bug, "A bug for the checks to find")->check(CLI::IsMember(bugs));
  app.add_flag("--trace", options.traces, "Print every call");
  CLI11_PARSE(app, argc, argv);
  if (!bug.empty()) options.bug = bugs.at(bug);

  Totals totals;
  for (std::uint64_t seed = first_seed; seed < first_seed + schedules; ++seed) {
    const std::optional<std::string> violation = RunSchedule(options, seed, totals);
    if (!violation) continue;
    fmt::print("{}\nTo replay: {} {} --seed {} --trace{}\n", *violation, argv[0], format, seed,
               bug.empty() ? "" : " --plant " + bug);
    return 1;
  }
  fmt::print(
      "{}: {} sound schedules, with {} calls, {} faults, {} crashes, {} commits, {} conflicts and {} unknown "
      "outcomes\n",
      format, schedules, totals.calls, totals.faults, totals.crashes, totals.commits, totals.conflicts,
      totals.unknown);
  return 0;
}

}  // namespace
}  // namespace lochan::simulation

// NOLINTNEXTLINE(bugprone-exception-escape): whatever escapes is a failure, and should end the run.
int main(int argc, char** argv) { return lochan::simulation::Main(argc, argv); }
