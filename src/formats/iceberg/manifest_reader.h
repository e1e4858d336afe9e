// Decodes the entries of a manifest, passing over the statistics that nobody asked for. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codec/avro_file.h"
#include "formats/iceberg/manifest_fields.h"
#include "formats/iceberg/manifest_list.h"
#include "formats/iceberg/partition_codec.h"
#include "table/data_file.h"
#include "table/reachability.h"

namespace lochan::iceberg {

// Where a deletion vector lies in its Puffin file.
struct VectorPlace {
  std::int64_t offset = 0;
  std::int64_t length = 0;
};

// With what it inherits from its manifest filled in.
struct ManifestEntry {
  EntryStatus status = EntryStatus::kAdded;
  std::int64_t snapshot_id = 0;
  std::int64_t sequence_number = 0;
  std::optional<std::int64_t> file_sequence_number = {};
  Content content = Content::kData;
  DataFile file = {};  // Its path is in `key`; `location` is empty.
  // Of position deletes that are all for one data file, whether the entry names it or its bounds do.
  std::optional<std::string> referenced_data_file = {};
  std::optional<VectorPlace> vector = {};
  std::vector<FieldId> equality_ids = {};
  // The whole of `data_file`, inside the avro::File.
  std::string_view encoded_file = {};
};

inline FileRole RoleOf(Content content) {
  if (content == Content::kData) return FileRole::kData;
  return content == Content::kEqualityDeletes ? FileRole::kEqualityDeletes : FileRole::kPositionDeletes;
}

// The columns whose statistics are wanted, in rising order of id.
using StatsColumns = std::vector<const Field*>;
StatsColumns AllLeaves(const Schema& schema);
StatsColumns OnlyAmong(const std::vector<FieldId>& ids, StatsColumns columns);

// The record `data_file`, from the schema of a manifest that ReadManifest accepts.
const avro::Type& DataFileType(const avro::Type& entry);

// Chooses files by the statistics of a few columns. Only those that pass have the others decoded.
struct Sieve {
  StatsColumns columns;
  std::function<bool(const DataFile&)> passes;
};

// Visits every entry that passes, the deleted ones too. Throws kCorrupt.
void ReadManifest(const avro::File& file, const ManifestFile& manifest, const PartitionCodec& partitions,
                  const StatsColumns& columns, const std::function<void(ManifestEntry)>& visit,
                  const Sieve* sieve = nullptr);

}  // namespace lochan::iceberg
