// The `.crc` file that sums up a table at one version, by "Version Checksum File" in the protocol.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "formats/delta/log_state.h"
#include "storage/object_store.h"

namespace lochan::delta {

// Nullopt if the state's version has none, or one that cannot be understood.
std::optional<Checksum> FindChecksum(const LogState& state, ObjectStore& store);

// How the two differ, if they do: "it has 2 data files, not 3". The first reads nothing; the second also adds
// up the live files.
std::optional<std::string> HeaderMismatch(const LogState& state, const Checksum& checksum);
std::optional<std::string> Mismatch(const LogState& state, const Checksum& checksum);

// What the live files add up to once one of our commits follows `base`. Most commits need no pass over them.
LiveTotals TotalsAfter(const LogState& base, const std::shared_ptr<const Actions>& commit);

// For a state that a commit has just made. Leaves alone a file that is there already.
void WriteChecksum(const LogState& state, const LiveTotals& totals, ObjectStore& store);

}  // namespace lochan::delta
