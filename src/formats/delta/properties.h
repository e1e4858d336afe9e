// A Delta table's properties: those that steer our writes, and which ones a user may set. As in Spark, the
// names of `delta.*` properties match in any letter case.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/delta/actions.h"
#include "table/snapshot.h"

namespace lochan::delta {

// In lower case; empty if it is not set.
std::string PropertyWord(const TextMap& configuration, std::string_view name);

struct WriteSettings {
  bool append_only = false;
  std::int64_t checkpoint_interval = 0;
  std::int64_t tombstone_retention_ms = 0;
  std::int64_t target_file_bytes = 0;
  std::string compression;
  // Statistics are kept for the columns that are named, or else for this many; -1 means all.
  std::optional<std::vector<std::string>> stats_columns;
  std::int64_t indexed_columns = 0;
};

// Throws kInvalid for a value that makes no sense.
WriteSettings ReadSettings(const TextMap& configuration);

struct CheckpointSettings {
  bool is_v2 = false;
  bool stats_as_json = true;
  bool stats_as_struct = false;
  std::optional<std::int64_t> transaction_retention_ms;
};

struct CleanupSettings {
  bool enabled = true;
  std::int64_t retention_ms = 0;
  // The log before this version goes all at once, or not at all.
  std::int64_t protected_before = 0;
};

// These throw as ReadSettings does, but only when upkeep is due, so that a bad value stops no commit.
CheckpointSettings ReadCheckpointSettings(const TextMap& configuration);
CleanupSettings ReadCleanupSettings(const TextMap& configuration);

Properties VisibleProperties(const TextMap& configuration);

// The configuration that holds `properties`. Whatever `previous` had already passes as it is; any other
// `delta.*` property must be known and valid, or this throws kUnsupported or kInvalid.
TextMap MakeConfiguration(const Properties& properties, const TextMap& previous);

}  // namespace lochan::delta
