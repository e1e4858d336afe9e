#include "formats/iceberg/updates.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "base/overloaded.h"
#include "formats/iceberg/properties.h"
#include "lochan/error.h"

namespace lochan::iceberg {

bool Holds(const Requirement& requirement, const TableMetadata* base) {
  if (base == nullptr) return std::holds_alternative<AssertCreate>(requirement);
  return std::visit(
      Overloaded{
          [](const AssertCreate&) { return false; },
          [&](const AssertTableUuid& r) { return base->uuid == r.uuid; },
          [&](const AssertRefSnapshotId& r) { return base->RefSnapshotId(r.ref) == r.snapshot_id; },
          [&](const AssertLastAssignedFieldId& r) { return base->last_column_id == r.id; },
          [&](const AssertCurrentSchemaId& r) { return base->current_schema_id == r.id; },
          [&](const AssertLastAssignedPartitionId& r) { return base->last_partition_id == r.id; },
          [&](const AssertDefaultSpecId& r) { return base->default_spec_id == r.id; },
          [&](const AssertDefaultSortOrderId& r) { return base->default_sort_order_id == r.id; },
          [&](const AssertProperties& r) { return base->properties == r.properties; },
          [&](const AssertRef& r) { return base->refs.contains(r.name) && base->refs.at(r.name) == r.ref; },
          [&](const AssertMetadataFile& r) { return base->file == r.file; },
      },
      requirement);
}

namespace {

// No requirement can guard against these: a commit to another branch, say, takes a sequence number too. Java
// sends the first snapshot of a REPLACE again as it is, which does no harm, as it inherits no file.
bool IsOvertaken(const Update& update, const TableMetadata& metadata, bool is_foreign) {
  return std::visit(
      Overloaded{
          [&](const AddSchema& u) { return FindById(metadata.schemas, u.schema.id) != nullptr; },
          [&](const AddSpec& u) { return FindById(metadata.specs, u.spec.id) != nullptr; },
          [&](const AddSortOrder& u) { return FindById(metadata.sort_orders, u.order.id) != nullptr; },
          [&](const AddSnapshot& u) {
            const bool must_be_next = !is_foreign || (metadata.format_version > 1 && u.snapshot->parent_id);
            return (must_be_next && u.snapshot->sequence_number <= metadata.last_sequence_number) ||
                   (metadata.HasLineage() && u.snapshot->first_row_id < metadata.next_row_id) ||
                   metadata.FindSnapshot(u.snapshot->id) != nullptr;
          },
          [](const auto&) { return false; },
      },
      update);
}

Error NoSuch(std::string_view thing, std::int64_t id) {
  return {ErrorCode::kInvalid,
          {.what = fmt::format("the commit refers to {} {}, which the table lacks", thing, id)}};
}

template <typename Info>
std::int32_t KnownId(const std::vector<Info>& infos, std::int32_t id, std::string_view thing) {
  if (FindById(infos, id) == nullptr) throw NoSuch(thing, id);
  return id;
}

template <typename Info>
void RemoveUnused(std::vector<Info>& infos, const std::vector<std::int32_t>& ids, std::int32_t id_in_use,
                  std::string_view thing) {
  std::erase_if(infos, [&](const Info& info) { return std::ranges::count(ids, info.id) > 0; });
  KnownId(infos, id_in_use, thing);
}

class Updater {
 public:
  explicit Updater(TableMetadata& next) : next_(next), is_new_(next.schemas.empty()) {}

  void operator()(const AssignUuid& update) { next_.uuid = update.uuid; }
  void operator()(const UpgradeFormatVersion& update) {
    const bool is_new = next_.snapshots.empty() && is_new_;
    next_.format_version = is_new ? update.version : std::max(next_.format_version, update.version);
  }
  void operator()(const SetLocation& update) { next_.location = update.location; }

  void operator()(const AddSchema& update) {
    next_.schemas.push_back(update.schema);
    next_.last_column_id = std::max(next_.last_column_id, update.last_column_id);
  }
  void operator()(const SetCurrentSchema& update) {
    next_.current_schema_id = KnownId(next_.schemas, update.id, "schema");
  }

  void operator()(const AddSpec& update) {
    next_.specs.push_back(update.spec);
    for (const std::int32_t id : update.spec.field_ids) {
      next_.last_partition_id = std::max(next_.last_partition_id, id);
    }
  }
  void operator()(const SetDefaultSpec& update) {
    next_.default_spec_id = KnownId(next_.specs, update.id, "partition spec");
  }

  void operator()(const AddSortOrder& update) { next_.sort_orders.push_back(update.order); }
  void operator()(const SetDefaultSortOrder& update) {
    next_.default_sort_order_id = KnownId(next_.sort_orders, update.id, "sort order");
  }

  void operator()(const AddSnapshot& update) {
    added_snapshot_ = update.snapshot.get();
    next_.snapshots.push_back(update.snapshot);
    if (const auto first = update.snapshot->first_row_id)
      next_.next_row_id = *first + update.snapshot->added_rows;
    next_.last_sequence_number = std::max(next_.last_sequence_number, update.snapshot->sequence_number);
    next_.last_updated_ms = std::max(next_.last_updated_ms, update.snapshot->timestamp_ms);
  }
  void operator()(const SetSnapshotRef& update) {
    if (next_.FindSnapshot(update.ref.snapshot_id) == nullptr)
      throw NoSuch("snapshot", update.ref.snapshot_id);
    next_.refs[update.name] = update.ref;
  }
  void operator()(const RemoveSnapshotRef& update) { next_.refs.erase(update.name); }

  void operator()(const RemoveSnapshots& update) {
    const std::unordered_set<std::int64_t> ids(update.ids.begin(), update.ids.end());
    const auto is_of_one = [&](const auto& item) { return ids.contains(item.snapshot_id); };
    std::erase_if(next_.snapshots, [&](const auto& snapshot) { return ids.contains(snapshot->id); });
    std::erase_if(next_.refs, [&](const auto& named) { return is_of_one(named.second); });
    std::erase_if(next_.statistics, is_of_one);
    std::erase_if(next_.partition_statistics, is_of_one);
    // With a gap in the log, a time in that gap would find the wrong snapshot.
    std::vector<SnapshotLogEntry>& log = next_.snapshot_log;
    log.erase(log.begin(), std::ranges::find_if(std::views::reverse(log), is_of_one).base());
  }

  void operator()(const SetStatistics& update) {
    if (next_.FindSnapshot(update.file.snapshot_id) == nullptr)
      throw NoSuch("snapshot", update.file.snapshot_id);
    (*this)(RemoveStatistics{update.file.snapshot_id, update.of_partitions});
    (update.of_partitions ? next_.partition_statistics : next_.statistics).push_back(update.file);
  }
  void operator()(const RemoveStatistics& update) {
    std::erase_if(update.of_partitions ? next_.partition_statistics : next_.statistics,
                  [&](const StatisticsFile& file) { return file.snapshot_id == update.snapshot_id; });
  }

  void operator()(const RemoveSchemas& update) {
    RemoveUnused(next_.schemas, update.ids, next_.current_schema_id, "schema");
  }
  void operator()(const RemoveSpecs& update) {
    RemoveUnused(next_.specs, update.ids, next_.default_spec_id, "partition spec");
  }

  void operator()(const SetProperties& update) {
    for (const auto& [key, value] : update.updates) next_.properties[key] = value;
  }
  void operator()(const RemoveProperties& update) {
    for (const std::string& key : update.removals) next_.properties.erase(key);
  }

  // Only where the main branch ends up is logged: no reader ever saw the steps on the way.
  void LogSnapshot(std::optional<std::int64_t> head_before) {
    const std::optional<std::int64_t> head = next_.RefSnapshotId(kMainBranch);
    if (!head || head == head_before) return;
    const bool is_new = added_snapshot_ != nullptr && added_snapshot_->id == *head;
    std::int64_t time_ms = is_new ? added_snapshot_->timestamp_ms : next_.last_updated_ms;
    if (!next_.snapshot_log.empty()) time_ms = std::max(time_ms, next_.snapshot_log.back().timestamp_ms);
    next_.snapshot_log.push_back({time_ms, *head});
  }

  void LogMetadata(const TableMetadata& base) {
    std::vector<MetadataLogEntry>& log = next_.metadata_log;
    log.push_back({base.last_updated_ms, base.file});
    const std::int64_t excess = std::ssize(log) - PreviousVersionsMax(next_.properties);
    if (excess > 0) log.erase(log.begin(), log.begin() + excess);
  }

 private:
  TableMetadata& next_;
  const bool is_new_;
  const SnapshotInfo* added_snapshot_ = nullptr;
};

}  // namespace

std::optional<TableMetadata> ApplyCommit(const TableMetadata* base, const TableCommit& commit,
                                         std::int64_t now_ms) {
  for (const Requirement& requirement : commit.requirements) {
    if (!Holds(requirement, base)) return std::nullopt;
  }
  TableMetadata next = base != nullptr ? *base : TableMetadata();
  next.file.clear();
  next.last_updated_ms = std::max(next.last_updated_ms, now_ms);
  const std::optional<std::int64_t> head_before = next.RefSnapshotId(kMainBranch);

  Updater updater(next);
  for (const Update& update : commit.updates) {
    if (IsOvertaken(update, next, commit.is_foreign)) return std::nullopt;
    std::visit(updater, update);
  }
  if (!commit.is_foreign) next.CheckWritable();
  updater.LogSnapshot(head_before);
  if (base != nullptr) updater.LogMetadata(*base);
  return next;
}

}  // namespace lochan::iceberg
