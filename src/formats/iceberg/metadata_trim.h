// Deletes metadata files as they drop out of the metadata log. Thread-safe.
#pragma once

#include "formats/iceberg/table_files.h"

namespace lochan::iceberg {

// For when `next` has been committed on top of `previous`.
void TrimMetadataFiles(const TableFiles& files, const TableMetadata& previous, const TableMetadata& next);

}  // namespace lochan::iceberg
