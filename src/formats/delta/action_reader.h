// Reads the fields of each action once, for commit files and checkpoints alike. Unknown actions and fields
// are skipped, as the protocol asks: one that matters comes with a table feature.
#pragma once

#include <string>
#include <string_view>

#include "codec/arrow_c.h"
#include "formats/delta/actions.h"

namespace lochan::delta {

// Throws kCorrupt, naming `location` and the line, if the text is empty, cut or not a list of actions.
Actions ParseCommit(std::string_view text, const std::string& location);

// Throws kCorrupt, naming `location`.
Actions ParseCheckpointBatch(const ArrowSchema& schema, const ArrowArray& batch, const std::string& location);

}  // namespace lochan::delta
