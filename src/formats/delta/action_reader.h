// Reads the fields of each action once, for commit files and checkpoints alike. Unknown actions and fields
// are skipped, as the protocol asks: one that matters comes with a table feature.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/delta/actions.h"
#include "lochan/arrow.h"
#include "lochan/error.h"

namespace lochan::delta {

// Throws kCorrupt, naming `location` and the line, if the text is empty, cut or not a list of actions.
Actions ParseCommit(std::string_view text, const std::string& location);

// Statistics that are only there as a struct become JSON, by the columns of the checkpoint's own `metadata`.
// Throws kCorrupt, naming `location`.
Actions ParseCheckpointBatch(const ArrowSchema& schema, const ArrowArray& batch, const std::string& location,
                             const Metadata& metadata = {});

// A table can do without these two files, so what cannot be understood is nullopt.
std::optional<Checksum> ParseChecksum(std::string_view text);
// The version that `_last_checkpoint` points at.
std::optional<std::int64_t> ParseLastCheckpoint(std::string_view text);

Error DamagedLog(std::string_view what, std::string where,
                 std::string next = "restore this file from a backup");

}  // namespace lochan::delta
