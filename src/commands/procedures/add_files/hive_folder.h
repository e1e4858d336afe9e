// The data files of a folder that is laid out as Hive and Spark do it: region=eu/day=2026-02-01/part-0.
#pragma once

#include <string>
#include <vector>

#include "storage/object_store.h"
#include "table/snapshot.h"

namespace lochan::commands {

// The files at or below `source` whose partition has the values of `filter`, in order of location. Each has
// its location, size, spec and partition. Throws unless the folders name the partition columns of `table`.
std::vector<DataFile> ListHiveFolder(ObjectStore& store, const std::string& source,
                                     const TableDefinition& table, const Properties& filter);

}  // namespace lochan::commands
