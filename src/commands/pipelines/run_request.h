// What `lochan run` asks for, and what it is told. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lochan/error.h"
#include "sql/parameters.h"

namespace lochan {

struct RunRequest {
  std::string pipeline;  // The name of its file.
  std::string script;
  sql::Parameters parameters;
  std::string run_id;  // Empty for a new one.
  bool is_dry = false;
  bool is_full = false;
  bool follows = false;
  std::string spark_master;
};

struct RuleCount {
  std::string name;
  std::string action;  // count, drop or fail.
  std::int64_t passed_rows = 0;
  std::int64_t failed_rows = 0;
};

enum class StepStatus : std::uint8_t {
  kSkipped,  // A step before it failed, or the run ended first.
  kWaiting,  // Its table cannot be made until a source has rows to tell the columns.
  kPlanned,
  kUnchanged,
  kRefreshed,
  kDoneBefore,  // Under the same run id.
  kFailed,
};

// Of one batch, or of all that a run has made.
struct StepReport {
  std::string table = {};
  std::string kind = {};
  StepStatus status = StepStatus::kSkipped;
  // Why the table was built again in full. Nullopt if it only took what had changed.
  std::optional<std::string> full_because = {};
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t quarantined = 0;
  std::vector<RuleCount> rules = {};
  std::int64_t elapsed_ms = 0;
  std::optional<Error> error = {};

  void Add(const StepReport& batch);
  // "refreshed incrementally: 3 rows inserted".
  std::string Summary() const;
};

struct RunReport {
  std::string run_id;
  std::int64_t started_ms = 0;
  std::int64_t elapsed_ms = 0;
  std::vector<StepReport> steps;  // In the order in which they run.
};

// "done before" for kDoneBefore.
const char* StatusName(StepStatus status);

}  // namespace lochan
