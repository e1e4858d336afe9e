// The files by which a mirror differs from its source.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "commands/mirrors/deleted_positions.h"
#include "table/table.h"

namespace lochan::commands {

// A file whose deleted rows have come back is both surplus and missing.
struct Lag {
  std::vector<ScanTask> missing = {};     // As the source has them.
  std::vector<DataFile> surplus = {};     // As the mirror has them.
  std::vector<DeletedRows> deleted = {};  // Likewise, with the rows that the source has lost.

  bool IsEmpty() const { return missing.empty() && surplus.empty() && deleted.empty(); }
};

// Reads both lists of files in full.
Lag CompareFiles(const Snapshot& source, const Snapshot& mirror, DeletedPositions& positions);

// From what the source has done since the version that the mirror shows. If that is only to add some of
// `new_files`, which no table has had before, the mirror is not read. Nullopt if `difference` does not fit
// it.
std::optional<Lag> LagAfter(Difference difference, const Snapshot& mirror,
                            std::span<const DataFile> new_files, DeletedPositions& positions);

// For a source that has one file twice, as no mirror can.
Error ListedTwice(const std::string& file);

}  // namespace lochan::commands
