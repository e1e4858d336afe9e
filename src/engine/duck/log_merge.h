// Settles which rows of a file group count, from their keys and ordering fields alone. Thread-safe.
//
// As in Hudi, the logs' records for a key meet each other first, and their winner then meets the base file's.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "codec/position_set.h"
#include "engine/duck/task_reader.h"

namespace lochan::engine {

// The records of a group's logs have the positions from here on, so that none is that of a row of its base.
inline constexpr std::int64_t kFirstLogPosition = std::int64_t{1} << 40;

struct MergedLogs {
  PositionSet hidden;  // Of the base file.
  PositionSet whole;   // The records that count as they are.
  // The partial records that count. Each column comes from the first of these positions that has it.
  std::map<std::int64_t, std::vector<std::int64_t>> pieced;
};

MergedLogs MergeLogs(const ScanContext& scans, const DataFile& group);

// The file of a group, or a piece of one of its logs, as a task of its own.
ScanTask AloneOf(const DataFile& file, const DataFile& group);

}  // namespace lochan::engine
