// Stores the rows that a change deletes: in a position delete file for each data file in format version 2,
// and as deletion vectors in 3.
#pragma once

#include <span>
#include <vector>

#include "formats/iceberg/attempt_files.h"
#include "formats/iceberg/manifest_reader.h"
#include "table/change.h"
#include "table/format.h"

namespace lochan::iceberg {

// Returns the entries for a manifest.
std::vector<ManifestEntry> WriteDeletes(std::span<const DeletedRows> deleted, const TableMetadata& metadata,
                                        const Services& services, AttemptFiles& files);

}  // namespace lochan::iceberg
