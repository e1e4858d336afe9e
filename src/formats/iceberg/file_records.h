// Manifest entries in full, as the metadata tables show them. Immutable, and thread-safe.
#pragma once

#include <memory>

#include "formats/iceberg/metadata.h"
#include "table/metadata_tables.h"

namespace lochan::iceberg {

// Which entries a table lists.
struct EntryChoice {
  bool data = true;
  bool deletes = true;
  bool removed = false;         // Also those that record the removal of a file.
  bool every_snapshot = false;  // Each manifest once, however many snapshots share it.
};

// As in Spark, the schema and the partition fields are the table's present ones, whichever the snapshot.
FileList ListFiles(const std::shared_ptr<const Snapshot>& snapshot, EntryChoice choice);

Schema CurrentSchema(const TableMetadata& metadata);

}  // namespace lochan::iceberg
