// Iceberg's metadata names every file by its full path, so in a table that was copied or moved it names the
// original's. This writes metadata that names the copy's, for every snapshot. No file is changed or deleted,
// and none is read or written outside the copy. For one thread.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "formats/iceberg/iceberg.h"
#include "formats/iceberg/moved_files.h"

namespace lochan::iceberg {

class Relocation {
 public:
  // `files` finds the table's files in `folder`, where it lies now.
  Relocation(const TableFiles& files, const std::string& folder, const Services& services)
      : files_(files), folder_(folder), services_(services), moved_(files, folder, services) {}

  // Returns the metadata for a catalog to point at: `metadata` itself if the table has not moved, unless it
  // must be younger than a later file that is `passed_over`. Leaves nothing if it throws.
  std::shared_ptr<const TableMetadata> Write(std::shared_ptr<const TableMetadata> metadata,
                                             const TableMetadata* passed_over,
                                             const Cancellation& cancellation);
  // Deletes what Write wrote.
  void Discard() { moved_.Discard(); }
  // Upkeep once the catalog points at `metadata`. Returns what the user should know.
  std::vector<std::string> AfterPublish(CatalogLink& link, const TableMetadata& metadata) const;

 private:
  void Follow(const TableMetadata& old, const TableMetadata& newest, TableMetadata& metadata) const;
  void Move(TableMetadata& metadata, const Cancellation& cancellation);
  SnapshotInfo Move(SnapshotInfo snapshot);
  void DropLostSnapshots(TableMetadata& metadata);
  void MoveProperties(Properties& properties) const;

  TableFiles files_;
  std::string folder_;
  Services services_;
  MovedFiles moved_;
  std::vector<std::int64_t> lost_;
};

}  // namespace lochan::iceberg
