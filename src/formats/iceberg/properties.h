// The table properties that we honour, and those that we keep for ourselves. Thread-safe.
//
// The getters throw kInvalid, naming the property, for a value that makes no sense.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "table/format.h"

namespace lochan::iceberg {

// Users see and set it as a property, but it is not stored as one.
inline constexpr const char* kFormatVersionKey = "format-version";
inline constexpr const char* kNameMappingKey = "schema.name-mapping.default";
inline constexpr const char* kDataPathKey = "write.data.path";
inline constexpr const char* kMetadataPathKey = "write.metadata.path";
inline constexpr const char* kMergeManifestsKey = "commit.manifest-merge.enabled";
inline constexpr const char* kMinManifestsToMergeKey = "commit.manifest.min-count-to-merge";
inline constexpr const char* kManifestTargetSizeKey = "commit.manifest.target-size-bytes";
inline constexpr const char* kDeleteOldMetadataKey = "write.metadata.delete-after-commit.enabled";
// In the summary of each snapshot that we make, and a table property after a commit that makes none.
inline constexpr const char* kCommitIdKey = "lochan.commit-id";

// The ids of the fields of CLUSTER BY, with commas between them.
inline constexpr const char* kClusteringKey = "lochan.clustering";

// Empty if it is not set.
std::string_view ValueOf(const Properties& properties, const std::string& key);

// Holds a loader's sequence number.
std::string WriterKey(const std::string& writer);
bool IsOurs(std::string_view key);
// Whether Lochan may delete the table's old metadata. A mirror forbids only other engines to.
bool MayCleanUp(const Properties& properties);

// Sets the properties, the comment and the clustering of `definition`, which has its schema, from the
// properties that a table stores.
void ShowProperties(const Properties& stored, TableDefinition& definition);
// The other way round. Of ours, only kClusteringKey is among the result.
Properties StoredProperties(const TableDefinition& definition);
// Throws for a property that users may not set so. One that `before` has already is let through, as another
// engine may have set it.
void CheckProperties(const Properties& properties, const Properties& before);

Isolation ReadIsolation(const Properties& properties, Operation operation);
std::int64_t PreviousVersionsMax(const Properties& properties);
std::string MetadataFolder(const Properties& properties, std::string_view table_location);

}  // namespace lochan::iceberg
