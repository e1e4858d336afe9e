// Writes a classic checkpoint of one part, by "Checkpoint Schema" in the protocol.
#pragma once

#include "formats/delta/log_state.h"
#include "table/format.h"

namespace lochan::delta {

// Streams all of `state` to its checkpoint, then points `_last_checkpoint` at that. Throws kUnsupported if
// the table asks for a kind of checkpoint that we cannot write.
void WriteCheckpoint(const LogState& state, const Services& services);

}  // namespace lochan::delta
