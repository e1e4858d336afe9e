// What a script gives to a program that pulls its rows.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "codec/arrow_replay.h"
#include "engine/result.h"

namespace lochan::api {

// How other threads follow and stop a script, and then the reading of its rows.
struct Monitor {
  Cancellation cancellation;
  std::atomic<double> progress = -1;  // From 0 to 1; negative if it is unknown.
};

// All of it is the last statement's, except for the warnings.
struct Answer {
  std::vector<ResultColumn> columns;
  std::shared_ptr<ArrowReplay> rows;  // Null if there are no columns.
  std::optional<RowCounts> counts;
  std::vector<std::string> outcomes;
  std::vector<std::string> vacuumed;
  std::vector<std::string> warnings;
};

}  // namespace lochan::api
