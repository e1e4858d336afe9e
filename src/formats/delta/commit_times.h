// When each version was committed: by its log file's time, or by "In-Commit Timestamps" in the protocol.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "formats/delta/log_listing.h"
#include "formats/delta/log_state.h"
#include "table/format.h"

namespace lochan::delta {

// By version: each commit file's modification time, made to rise strictly as Spark does.
std::map<std::int64_t, std::int64_t> FileTimesMs(const LogListing& listing,
                                                 std::int64_t after_ms = INT64_MIN);

// The version from which on commits record their own time. Nullopt if that of `state` does not.
std::optional<std::int64_t> FirstStampedVersion(const LogState& state);

// The time that such a commit records. Throws kCorrupt, naming its file, if there is none.
std::int64_t StampMs(const std::string& table, std::int64_t version, const Actions& commit);

// Gives the commit that would follow `base` its in-commit timestamp, if the table then has them, and keeps
// right the properties that say since when.
void StampCommit(const LogState& base, Actions& commit, const Services& services);

}  // namespace lochan::delta
