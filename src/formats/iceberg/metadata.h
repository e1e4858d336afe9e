// What a table metadata file says. Plain values.
//
// Schemas, specs, sort orders and snapshots never change once they are added, so each keeps its JSON and is
// written back from that.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/iceberg/json_writer.h"
#include "formats/iceberg/statistics_file.h"
#include "table/snapshot.h"

namespace lochan::iceberg {

// The lowest format version that we write, which new tables get unless they need more, and the highest.
inline constexpr std::int32_t kUsualVersion = 2;
inline constexpr std::int32_t kLatestVersion = 3;
inline constexpr std::int32_t kFirstPartitionFieldId = 1000;
inline constexpr std::int32_t kUnsortedOrderId = 0;
inline constexpr const char* kMainBranch = "main";
inline constexpr const char* kBranchType = "branch";
inline constexpr const char* kTagType = "tag";

struct SchemaInfo {
  std::int32_t id = 0;
  std::vector<Field> columns = {};
  std::vector<FieldId> identifier_fields = {};
  std::string json = {};
};

struct SpecInfo {
  std::int32_t id = 0;
  PartitionSpec fields = {};
  std::vector<std::int32_t> field_ids = {};
  std::optional<std::string> unknown_transform = {};
  std::string json = {};
};

struct SortOrderInfo {
  std::int32_t id = 0;
  SortOrder fields = {};
  std::string json = {};
};

using Summary = std::map<std::string, std::string>;

struct SnapshotInfo {
  std::int64_t id = 0;
  std::optional<std::int64_t> parent_id = {};
  std::int64_t sequence_number = 0;
  std::int64_t timestamp_ms = 0;
  std::optional<std::int32_t> schema_id = {};
  std::optional<std::string> manifest_list = {};
  std::vector<std::string> manifests = {};  // In version 1, may stand in for the list.
  // From version 3 on: the range of row ids that it hands out.
  std::optional<std::int64_t> first_row_id = {};
  std::int64_t added_rows = 0;
  std::string json = {};
};

struct SnapshotRef {
  std::int64_t snapshot_id = 0;
  std::string type = kBranchType;
  std::optional<std::int64_t> max_ref_age_ms = {};
  // Of a branch only.
  std::optional<std::int64_t> max_snapshot_age_ms = {};
  std::optional<std::int32_t> min_snapshots_to_keep = {};
  RawMembers others = {};

  bool IsBranch() const { return type == kBranchType; }
  bool operator==(const SnapshotRef&) const = default;
};

struct SnapshotLogEntry {
  std::int64_t timestamp_ms = 0;
  std::int64_t snapshot_id = 0;
};

struct MetadataLogEntry {
  std::int64_t timestamp_ms = 0;
  std::string file;
};

struct TableMetadata {
  // Where this is stored. Empty if it is not.
  std::string file;

  std::int32_t format_version = kUsualVersion;
  std::string uuid;
  std::string location;
  std::int64_t last_sequence_number = 0;
  std::int64_t next_row_id = 0;
  std::int64_t last_updated_ms = 0;
  std::int32_t last_column_id = 0;
  std::int32_t last_partition_id = kFirstPartitionFieldId - 1;
  std::int32_t current_schema_id = 0;
  std::int32_t default_spec_id = 0;
  std::int32_t default_sort_order_id = kUnsortedOrderId;
  std::vector<SchemaInfo> schemas;
  std::vector<SpecInfo> specs;
  std::vector<SortOrderInfo> sort_orders;
  Properties properties;
  // Shared between one version of the metadata and the next.
  std::vector<std::shared_ptr<const SnapshotInfo>> snapshots;
  std::map<std::string, SnapshotRef> refs;
  std::vector<SnapshotLogEntry> snapshot_log;
  std::vector<MetadataLogEntry> metadata_log;
  std::vector<StatisticsFile> statistics;
  std::vector<StatisticsFile> partition_statistics;
  RawMembers others;

  // These throw kCorrupt if there is none.
  const SchemaInfo& SchemaWithId(std::int32_t id) const;
  const SpecInfo& SpecWithId(std::int32_t id) const;

  // Null if there is none.
  const SnapshotInfo* FindSnapshot(std::int64_t id) const;
  std::optional<std::int64_t> RefSnapshotId(const std::string& ref) const;
  bool HasLineage() const { return format_version >= 3; }
  // Version 1 cannot tell.
  bool HasLostSnapshots() const { return last_sequence_number > std::ssize(snapshots); }
  // Throws kUnsupported unless this is of a version that we write.
  void CheckWritable() const;
};

// Among schemas, specs or sort orders. Null if there is none.
template <typename Info>
const Info* FindById(const std::vector<Info>& infos, std::int32_t id) {
  const auto found = std::ranges::find(infos, id, &Info::id);
  return found == infos.end() ? nullptr : &*found;
}

// Throws kCorrupt, or kUnsupported for a later format version.
TableMetadata ParseMetadata(std::string_view text);
std::string MetadataJson(const TableMetadata& metadata);
SnapshotInfo ParseSnapshot(const Json& json);
SnapshotRef ParseRef(const Json& json);

void RaiseToHighestId(const std::vector<Field>& fields, std::int32_t& last_id);

// Summaries make up most of a long history and are seldom needed, so they are parsed on demand.
Summary SummaryOf(const SnapshotInfo& snapshot);
// `snapshot` with its JSON filled in.
SnapshotInfo WithSummary(SnapshotInfo snapshot, const Summary& summary);

}  // namespace lochan::iceberg
