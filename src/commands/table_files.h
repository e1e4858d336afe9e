// All the files that belong to a table.
#pragma once

#include "storage/location.h"
#include "storage/object_store.h"
#include "table/table.h"

namespace lochan::commands {

// As Table::VisitFiles, and those of kOwnFolder. The record of a load that has not committed may go at any
// moment.
inline void VisitAllFiles(Table& table, const Snapshot& newest, ObjectStore& store,
                          const KeptFileVisitor& visit) {
  table.VisitFiles(newest, visit);
  store.List(JoinLocation(table.Location(), kOwnFolder), ListDepth::kDescendants,
             [&](const ObjectInfo& file) {
               visit({file.location, file.size_bytes, KeptFile::Need::kNone, file.modified_ms});
             });
}

}  // namespace lochan::commands
