#include "formats/iceberg/metadata_trim.h"

#include <string>

#include "formats/iceberg/property_values.h"
#include "storage/location.h"

namespace lochan::iceberg {

void TrimMetadataFiles(const TableFiles& files, const TableMetadata& previous, const TableMetadata& next) {
  if (!FlagOf(next.properties, kDeleteOldMetadataKey, true) || !MayCleanUp(next.properties)) return;
  const std::string folder = files.Locate(MetadataFolder(next.properties, next.location));
  for (const MetadataLogEntry& entry : previous.metadata_log) {
    if (!next.metadata_log.empty() && entry.file == next.metadata_log.front().file) return;
    // One that lies elsewhere may belong to the table that this one was copied from.
    if (const std::string location = files.Locate(entry.file); IsWithin(location, folder))
      files.Store().Delete(location);
  }
}

}  // namespace lochan::iceberg
