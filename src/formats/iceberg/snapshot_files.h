// The files of some snapshots of an Iceberg table, for the reachability walk.
#pragma once

#include <functional>
#include <memory>

#include "formats/iceberg/table_files.h"
#include "table/reachability.h"

namespace lochan::iceberg {

std::unique_ptr<FileGraph> FilesOfSnapshots(TableFiles files, std::shared_ptr<const TableMetadata> metadata,
                                            const std::function<bool(VersionId)>& is_chosen);

}  // namespace lochan::iceberg
