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

inline constexpr const char* kCompatKey = "delta.enableIcebergCompatV2";
inline constexpr const char* kFeedKey = "delta.enableChangeDataFeed";
inline constexpr const char* kMappingKey = "delta.columnMapping.mode";
inline constexpr const char* kRowTrackingKey = "delta.enableRowTracking";
inline constexpr const char* kRowTrackingSuspendedKey = "delta.rowTrackingSuspended";
inline constexpr const char* kStatsColumnsKey = "delta.dataSkippingStatsColumns";
inline constexpr const char* kVectorsKey = "delta.enableDeletionVectors";
inline constexpr const char* kWideningKey = "delta.enableTypeWidening";
// The format keeps these for itself, and users neither see nor set them.
inline constexpr const char* kMaxColumnIdKey = "delta.columnMapping.maxColumnId";
inline constexpr const char* kRowIdNameKey = "delta.rowTracking.materializedRowIdColumnName";
inline constexpr const char* kRowVersionNameKey = "delta.rowTracking.materializedRowCommitVersionColumnName";
// Before the name of a CHECK constraint.
inline constexpr std::string_view kCheckPrefix = "delta.constraints.";

// In lower case; empty if it is not set.
std::string PropertyWord(const TextMap& configuration, std::string_view name);
inline bool IsOn(const TextMap& configuration, std::string_view name) {
  return PropertyWord(configuration, name) == "true";
}
inline TextMap AsConfiguration(const Properties& properties) {
  return {properties.begin(), properties.end()};
}

enum class MappingMode : std::uint8_t { kNone, kName, kId };
// These throw kInvalid for a value that makes no sense.
MappingMode ReadMappingMode(const TextMap& configuration);
std::int32_t ReadMaxColumnId(const TextMap& configuration);

struct WriteSettings {
  std::int64_t checkpoint_interval = 0;
  std::int64_t tombstone_retention_ms = 0;
  std::int64_t target_file_bytes = 0;
  std::string compression;
  // Statistics are kept for the columns that are named, or else for this many; -1 means all.
  std::string stats_columns;
  std::int64_t indexed_columns = 0;
};

// Throws kInvalid for a value that makes no sense.
WriteSettings ReadSettings(const TextMap& configuration);
std::int64_t TombstoneRetentionMs(const TextMap& configuration);
bool AsksForSnapshotIsolation(const TextMap& configuration);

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

// Without checks, and without what the format keeps for itself.
Properties VisibleProperties(const TextMap& configuration);
// `properties` with Delta's spelling for the names that `before` lacks, and without those that users cannot
// set.
Properties Respelled(const Properties& properties, const Properties& before);

// The configuration that holds `properties` and no checks. Whatever `previous` had already passes as it is;
// any other `delta.*` property must be known and valid, or this throws kUnsupported or kInvalid.
TextMap MakeConfiguration(const Properties& properties, const TextMap& previous);

}  // namespace lochan::delta
