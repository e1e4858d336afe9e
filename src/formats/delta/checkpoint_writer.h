// Writes a checkpoint, by "Checkpoints" and "Checkpoint Schema" in the protocol.
#pragma once

#include "formats/delta/log_state.h"
#include "table/format.h"

namespace lochan::delta {

// Streams all of `state` to its checkpoint, then points `_last_checkpoint` at that. A V2 checkpoint has one
// sidecar, and the classic name, by which readers that lack the feature learn that they need it.
void WriteCheckpoint(const LogState& state, const Services& services);

}  // namespace lochan::delta
