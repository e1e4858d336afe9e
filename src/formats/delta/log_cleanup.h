// Deletes the part of a log that is past its retention, by "Metadata Cleanup" in the protocol.
#pragma once

#include "formats/delta/log_state.h"
#include "table/format.h"

namespace lochan::delta {

// Keeps every version that was the newest at some time within the retention of `state`, the newest one.
// Deletes nothing unless the checkpoint that those versions rest on can be read in full.
void CleanLog(const LogState& state, const Services& services);

// Takes away all that the log says of the versions before `version`, which gets a checkpoint. It can be
// repeated.
void CutLog(const std::string& table, std::int64_t version, const Services& services);

}  // namespace lochan::delta
