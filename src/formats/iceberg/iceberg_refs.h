// The branches and tags of an Iceberg table. Holds no state.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "table/refs.h"

namespace lochan::iceberg {

inline constexpr const char* kAuditsEnabledKey = "write.wap.enabled";

class IcebergRefs : public HasRefs {
 public:
  std::optional<Ref> FindRef(const Snapshot& state, const std::string& name) const final;
  std::vector<std::string> RefNames(const Snapshot& state) const final;
  bool AllowsAudits(const Snapshot& state) const final;
  std::shared_ptr<const Snapshot> OnBranch(const Snapshot& state, Destination destination) const final;
  std::shared_ptr<const Snapshot> RowsOf(const Snapshot& state, std::optional<VersionId> version) const final;
  std::shared_ptr<const MetadataEdit> SetRef(const Snapshot& state, const std::string& name,
                                             const std::optional<Ref>& ref) const final;
  std::shared_ptr<const MetadataEdit> RequireVersion(VersionId version) const final;
};

}  // namespace lochan::iceberg
