// All the files that belong to a table.
#pragma once

#include <string_view>

#include "storage/location.h"
#include "storage/object_store.h"
#include "table/table.h"

namespace lochan::commands {

// In a table's folder: the records of its loaders.
inline constexpr std::string_view kOwnFolder = "_lochan";

// As Table::VisitFiles, and those too. The record of a load that has not committed may go at any moment.
inline void VisitAllFiles(Table& table, const Snapshot& newest, ObjectStore& store,
                          const KeptFileVisitor& visit) {
  table.VisitFiles(newest, visit);
  store.List(JoinLocation(table.Location(), kOwnFolder), ListDepth::kDescendants,
             [&](const ObjectInfo& file) {
               visit({file.location, file.size_bytes, KeptFile::Need::kNone, file.modified_ms});
             });
}

}  // namespace lochan::commands
