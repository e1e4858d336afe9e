// A table of plain files whose columns and partitions a metastore keeps. It can be read, and added to.
// Thread-safe.
#pragma once

#include <memory>
#include <string_view>

#include "catalog/foreign/metastore.h"

namespace lochan {

// The name of a folder format. Empty if Lochan has none for these files.
std::string_view FileKindOf(const HiveStorage& storage);

// Throws kUnsupported for an ACID table.
std::shared_ptr<Table> OpenHiveTable(std::shared_ptr<Metastore> metastore, HiveTable table,
                                     const hive::FolderFormat& format, const Services& services);

}  // namespace lochan
