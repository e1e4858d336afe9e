// Which snapshots and refs of an Iceberg table expire: the spec's "Snapshot Retention Policy". Holds no
// state.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "table/expiry.h"

namespace lochan::iceberg {

inline constexpr const char* kCleanUpEnabledKey = "gc.enabled";
inline constexpr const char* kMaxSnapshotAgeKey = "history.expire.max-snapshot-age-ms";
inline constexpr const char* kMinSnapshotsKey = "history.expire.min-snapshots-to-keep";
inline constexpr const char* kMaxRefAgeKey = "history.expire.max-ref-age-ms";

class IcebergExpiry : public CanExpire {
 public:
  void CheckMayDeleteFiles(const Snapshot& state) const final;
  std::int64_t RetentionMs(const Snapshot& state) const final;
  ExpiryPlan PlanExpiry(const Snapshot& state, const ExpiryRules& rules, std::int64_t now_ms) const final;
  std::unique_ptr<FileGraph> FilesOf(const Snapshot& state,
                                     const std::function<bool(VersionId)>& is_chosen) const final;
};

}  // namespace lochan::iceberg
