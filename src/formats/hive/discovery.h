// Learns the columns and partitioning of a folder from its names and its files. Thread-safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/hive/folder.h"

namespace lochan::hive {

// What the user has said. The files are read only if `columns` has none that is stored in them.
struct Declared {
  std::vector<Field> columns = {};
  std::vector<std::string> partition_columns = {};  // Empty if the folders are to tell.
  Properties options = {};
};

// A sample is the last partition, in order of name, whose files can be read. Nullopt if there are no files to
// tell what was not declared.
std::optional<TableDefinition> Discover(const Folder& folder, const Declared& declared, Extent extent,
                                        const Cancellation& cancellation);

}  // namespace lochan::hive
