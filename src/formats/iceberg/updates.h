// A commit as the REST protocol states it: requirements on a table's metadata, and updates to it. Plain
// values.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "formats/iceberg/metadata.h"

namespace lochan::iceberg {

// In place of an id, in a commit that another engine states: that of the last of its kind that was added.
inline constexpr std::int32_t kLastAdded = -1;

struct AssertCreate {};
struct AssertTableUuid {
  std::string uuid;
};
struct AssertRefSnapshotId {
  std::string ref;
  std::optional<std::int64_t> snapshot_id;  // Nullopt if the ref must not exist.
};
struct AssertLastAssignedFieldId {
  std::int32_t id = 0;
};
struct AssertCurrentSchemaId {
  std::int32_t id = 0;
};
struct AssertLastAssignedPartitionId {
  std::int32_t id = 0;
};
struct AssertDefaultSpecId {
  std::int32_t id = 0;
};
struct AssertDefaultSortOrderId {
  std::int32_t id = 0;
};
// Our own: the protocol has no way to guard properties.
struct AssertProperties {
  Properties properties;
};
// Our own too, for a commit that writes the ref back: it is still of this type, with these limits.
struct AssertRef {
  std::string name;
  SnapshotRef ref;
};
// Our own too: no commit of any kind has followed the one that wrote this metadata file.
struct AssertMetadataFile {
  std::string file;
};

using Requirement =
    std::variant<AssertCreate, AssertTableUuid, AssertRefSnapshotId, AssertLastAssignedFieldId,
                 AssertCurrentSchemaId, AssertLastAssignedPartitionId, AssertDefaultSpecId,
                 AssertDefaultSortOrderId, AssertProperties, AssertRef, AssertMetadataFile>;

struct AssignUuid {
  std::string uuid;
};
struct UpgradeFormatVersion {
  std::int32_t version = 0;
};
struct SetLocation {
  std::string location;
};
struct AddSchema {
  SchemaInfo schema;
  std::int32_t last_column_id = 0;
};
struct SetCurrentSchema {
  std::int32_t id = 0;
};
struct AddSpec {
  SpecInfo spec;
};
struct SetDefaultSpec {
  std::int32_t id = 0;
};
struct AddSortOrder {
  SortOrderInfo order;
};
struct SetDefaultSortOrder {
  std::int32_t id = 0;
};
struct AddSnapshot {
  std::shared_ptr<const SnapshotInfo> snapshot;
};
struct SetSnapshotRef {
  std::string name;
  SnapshotRef ref;
};
struct RemoveSnapshotRef {
  std::string name;
};
// With them go their statistics, the refs that point to them, and the snapshot log up to the last of them.
struct RemoveSnapshots {
  std::vector<std::int64_t> ids;
};
// Takes the place of any that the same snapshot has.
struct SetStatistics {
  StatisticsFile file;
  bool of_partitions = false;
};
struct RemoveStatistics {
  std::int64_t snapshot_id = 0;
  bool of_partitions = false;
};
struct RemoveSchemas {
  std::vector<std::int32_t> ids;
};
struct RemoveSpecs {
  std::vector<std::int32_t> ids;
};
struct SetProperties {
  Properties updates;
};
struct RemoveProperties {
  std::vector<std::string> removals;
};

using Update = std::variant<AssignUuid, UpgradeFormatVersion, SetLocation, AddSchema, SetCurrentSchema,
                            AddSpec, SetDefaultSpec, AddSortOrder, SetDefaultSortOrder, AddSnapshot,
                            SetSnapshotRef, RemoveSnapshotRef, RemoveSnapshots, SetStatistics,
                            RemoveStatistics, RemoveSchemas, RemoveSpecs, SetProperties, RemoveProperties>;

struct TableCommit {
  std::vector<Requirement> requirements = {};
  std::vector<Update> updates = {};
  // Whether another engine has written its files, as it may for a table of version 1.
  bool is_foreign = false;
};

bool Holds(const Requirement& requirement, const TableMetadata* base);

// The metadata that follows `base`, which is null if the table does not exist. Updates apply in order.
//
// Nullopt if another commit got in the way: a requirement fails, or an id or sequence number that an update
// claims is taken. Throws kInvalid if the updates refer to something that the table does not have.
std::optional<TableMetadata> ApplyCommit(const TableMetadata* base, const TableCommit& commit,
                                         std::int64_t now_ms);

}  // namespace lochan::iceberg
