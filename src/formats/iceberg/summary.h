// The summary of a snapshot: what it changed, and the table's totals after it. Thread-safe.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/iceberg/manifest_list.h"
#include "formats/iceberg/metadata.h"
#include "table/change.h"

namespace lochan::iceberg {

inline constexpr const char* kOperationKey = "operation";
inline constexpr const char* kTotalFilesKey = "total-data-files";
inline constexpr const char* kTotalBytesKey = "total-files-size";
// Ours: the default spec when the snapshot was made, which Iceberg does not record.
inline constexpr const char* kSpecIdKey = "lochan.partition-spec-id";

// Nullopt if it is absent or no count.
std::optional<std::int64_t> CountIn(const Summary& summary, const std::string& key);

// Of the live data files.
Tally TallyOf(const std::vector<ManifestFile>& manifests);
std::int64_t BytesOf(const std::vector<DataFile>& files);

// For a snapshot with no delete files, whose added files are of the spec `spec_id`.
Summary Summarize(const Change& change, std::int32_t spec_id, const Tally& total, std::int64_t total_bytes);

}  // namespace lochan::iceberg
