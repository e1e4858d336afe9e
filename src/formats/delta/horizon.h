// How far back a table can be read, as our own clean-ups record it. Pure.
//
// The record is a `txn` action: that survives checkpoints, needs no table feature, and conflicts with no
// other engine's commit.
#pragma once

#include <cstdint>
#include <optional>

#include "formats/delta/log_state.h"
#include "table/change.h"

namespace lochan::delta {

// The `version` of the first is the oldest that can be read. That of the second is the one before which the
// log is to be cut.
inline constexpr const char* kHorizonId = "lochan.oldest-readable-version";
inline constexpr const char* kForgettingId = "lochan.erased-before-version";

// The files that this commit and earlier ones removed, and their change files, may be gone.
// kBeforeFirstVersion if there is no record.
std::int64_t HorizonOf(const LogState& state);

struct HorizonEdit final : MetadataEdit {
  // With nullopt, the commit itself becomes the horizon, and all before it is to be forgotten.
  explicit HorizonEdit(std::optional<std::int64_t> wanted) : version(wanted) {}

  void Record(const LogState& base, Actions& commit) const;

  std::optional<std::int64_t> version;
};

// What holds the place of a commit that is forgotten: its time and its id. It also has a protocol that no
// reader supports, and metadata, so that another engine neither replays it nor commits on top of it.
Actions Blanked(const Actions& commit, const Metadata& present);
bool IsBlanked(const Actions& commit);

}  // namespace lochan::delta
