// What the actors of one schedule share: a bucket, a catalog's pointer, and the history that they make.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "memory_parquet.h"
#include "model.h"
#include "scheduler.h"
#include "support/fake_clock.h"
#include "support/memory_bucket.h"

namespace lochan::simulation {

inline constexpr const char* kTable = "s3://lake/t";

// Bugs to plant, which the checks must find.
enum class Bug : std::uint8_t {
  kNone,
  kNoConditions,  // The store and the catalog let every write through.
  kNoConflicts,   // Statements do not say what they have read.
  kHastyCleanUp,  // A statement that got no answer deletes its files.
  kHastyVacuum,   // A vacuum takes the files of writes in flight for old ones.
};

struct Options {
  std::string format;
  Bug bug = Bug::kNone;
  bool traces = false;
};

struct Totals {
  std::int64_t calls = 0;
  std::int64_t faults = 0;
  std::int64_t crashes = 0;
  std::int64_t commits = 0;
  std::int64_t conflicts = 0;
  std::int64_t unknown = 0;
};

struct World {
  World(const Options& chosen, std::uint64_t seed, Totals& counts)
      : options(chosen), totals(counts), dice(seed), ids(seed) {}

  void Trace(const std::string& text) const {
    if (options.traces) fmt::print("{}\n", text);
  }
  // Only the first counts, since the others may follow from it.
  void Violate(const std::string& what) {
    Trace("VIOLATION: " + what);
    if (!violation) violation = what;
  }

  const Options& options;
  Totals& totals;
  Dice dice;
  IdSource ids;
  Scheduler scheduler{dice, 5 + dice.Below(60)};
  const int fault_percent = dice.Below(4) * dice.Below(8);
  testing::FakeClock clock;

  testing::BucketContents bucket;
  ParquetFiles parquet;
  std::optional<std::string> pointer;
  // Requests whose senders have given up on them.
  std::vector<std::function<void()>> in_flight;
  int calls_while_full = 0;

  std::deque<Statement> statements;
  std::vector<State> history = {State()};
  int expiries = 0;
  int forgetting = 0;  // Statements that are at it now.
  std::function<void(Statement&)> on_commit;
  std::optional<std::string> violation;
};

// Nullopt if the schedule was sound.
std::optional<std::string> RunSchedule(const Options& options, std::uint64_t seed, Totals& totals);

}  // namespace lochan::simulation
