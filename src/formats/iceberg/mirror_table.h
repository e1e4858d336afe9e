// An Iceberg mirror has no catalog. It commits by creating the next of the files v1.metadata.json,
// v2.metadata.json and so on, as the spec's "File System Tables" do. Thread-safe.
#pragma once

#include <memory>
#include <string>

#include "formats/iceberg/iceberg.h"
#include "table/mirror.h"

namespace lochan::iceberg {

// Null if the folder has no such files.
std::shared_ptr<Table> OpenMirrorTable(const IcebergFormat& format, const std::string& location,
                                       const Services& services);
std::shared_ptr<Table> StageMirrorTable(const IcebergFormat& format, const std::string& location,
                                        const std::string& uuid, const TableDefinition& definition,
                                        const Services& services);

MirrorSigns SignsOfMirror(const Snapshot& head);

}  // namespace lochan::iceberg
