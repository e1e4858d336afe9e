// A manifest list: the manifests of one snapshot, with enough about each to skip it. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codec/avro_file.h"
#include "formats/iceberg/metadata.h"

namespace lochan::iceberg {

// One partition field across a manifest. Both bounds are absent if it has only NULL and NaN.
struct FieldSummary {
  bool contains_null = false;
  std::optional<bool> contains_nan = {};
  std::optional<std::string> lower_bound = {};
  std::optional<std::string> upper_bound = {};
};

struct Tally {
  std::int64_t files = 0;
  std::int64_t rows = 0;
};

struct ManifestFile {
  std::string path;  // As the list spells it.
  std::int64_t length = 0;
  std::int32_t spec_id = 0;
  bool holds_deletes = false;
  std::int64_t sequence_number = 0;
  std::int64_t min_sequence_number = 0;
  std::int64_t added_snapshot_id = 0;
  // Version 1 may leave out the tallies, which are then zero.
  bool has_tallies = true;
  Tally added = {};
  Tally existing = {};
  Tally deleted = {};
  std::optional<std::vector<FieldSummary>> partitions = {};
  std::optional<std::string> key_metadata = {};
  // From version 3 on: the first id of the rows of those files that name none.
  std::optional<std::int64_t> first_row_id = {};

  Tally Live() const { return {added.files + existing.files, added.rows + existing.rows}; }
};

// In memory the oldest manifest comes first; in a file, by custom, the newest.
std::vector<ManifestFile> ReadManifestList(const avro::File& file);
std::string WriteManifestList(const std::vector<ManifestFile>& manifests, const SnapshotInfo& snapshot,
                              const TableMetadata& metadata, IdSource& ids);

}  // namespace lochan::iceberg
