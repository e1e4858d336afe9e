#include "formats/iceberg/iceberg_expiry.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/amounts.h"
#include "formats/iceberg/edit.h"
#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/property_values.h"
#include "formats/iceberg/snapshot_files.h"
#include "formats/iceberg/write_layout.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

using Age = ExpiryRules::Age;

constexpr std::int64_t kForever = std::numeric_limits<std::int64_t>::max();

std::int64_t MaxAgeMs(const TableMetadata& metadata) {
  return CountOf(metadata.properties, kMaxSnapshotAgeKey, 7 * kDayMs);
}

void CheckCleanUpAllowed(const TableMetadata& metadata) {
  if (MayCleanUp(metadata.properties)) return;
  throw Error(
      ErrorCode::kInvalid,
      {.what = fmt::format("the table's files may not be deleted while '{}' is false", kCleanUpEnabledKey),
       .where = metadata.location,
       .next = "if no other table shares this one's files, set that property to true"});
}

class Retention {
 public:
  Retention(const TableMetadata& metadata, const ExpiryRules& rules, std::int64_t now_ms)
      : now_ms_(now_ms),
        age_(rules.age),
        cutoff_ms_(rules.older_than_ms.value_or(Ago(MaxAgeMs(metadata)))),
        min_snapshots_(rules.min_versions.value_or(CountOf(metadata.properties, kMinSnapshotsKey, 1))) {
    CheckCleanUpAllowed(metadata);
    for (const auto& snapshot : metadata.snapshots) by_id_.emplace(snapshot->id, snapshot.get());
    const std::int64_t max_ref_age_ms = CountOf(metadata.properties, kMaxRefAgeKey, kForever);
    for (const auto& [name, ref] : metadata.refs) {
      const SnapshotInfo* head = Find(ref.snapshot_id);
      const bool ages = name != kMainBranch && age_ != Age::kIgnored;
      if (head == nullptr ||
          (ages && head->timestamp_ms < Ago(ref.max_ref_age_ms.value_or(max_ref_age_ms)))) {
        expired_refs_.push_back(name);
        continue;
      }
      if (rules.versions.contains(VersionId{head->id})) throw StillNeeded(name, ref);
      kept_.insert(head->id);
      if (ref.IsBranch()) KeepRecentOf(ref);
    }
    // Those on no branch, such as staged ones and those that were rolled back.
    for (const auto& [id, snapshot] : by_id_) {
      if (age_ == Age::kIgnored || (!on_a_branch_.contains(id) && snapshot->timestamp_ms >= cutoff_ms_))
        kept_.insert(id);
    }
    if (age_ == Age::kSinceReplaced) KeepRecentlyLeft(metadata.snapshot_log);
    for (const VersionId version : rules.versions) kept_.erase(fmt::underlying(version));
  }

  const std::vector<std::string>& ExpiredRefs() const { return expired_refs_; }
  bool Keeps(std::int64_t id) const { return kept_.contains(id); }

 private:
  static Error StillNeeded(const std::string& name, const SnapshotRef& ref) {
    return {ErrorCode::kInvalid,
            {.what = fmt::format("version {} cannot expire: the {} '{}' points to it", ref.snapshot_id,
                                 ref.type, name),
             .next = fmt::format("leave it out, or first move or drop the {}", ref.type)}};
  }

  std::int64_t Ago(std::int64_t age_ms) const { return now_ms_ - std::max<std::int64_t>(age_ms, 0); }

  const SnapshotInfo* Find(std::optional<std::int64_t> id) const {
    const auto found = id ? by_id_.find(*id) : by_id_.end();
    return found == by_id_.end() ? nullptr : found->second;
  }

  void KeepRecentOf(const SnapshotRef& branch) {
    const std::int64_t cutoff_ms = branch.max_snapshot_age_ms ? Ago(*branch.max_snapshot_age_ms) : cutoff_ms_;
    const std::int64_t min_snapshots =
        branch.min_snapshots_to_keep ? *branch.min_snapshots_to_keep : min_snapshots_;
    bool is_recent = true;
    bool was_head = false;  // At a time that is kept.
    const SnapshotInfo* snapshot = Find(branch.snapshot_id);
    // Bounded, since the parents in a damaged file may form a circle.
    for (std::int64_t newer = 0; snapshot != nullptr && newer < std::ssize(by_id_); ++newer) {
      is_recent = is_recent && (newer < min_snapshots || was_head || snapshot->timestamp_ms >= cutoff_ms);
      was_head = age_ == Age::kSinceReplaced && snapshot->timestamp_ms > cutoff_ms;
      if (is_recent) kept_.insert(snapshot->id);
      on_a_branch_.insert(snapshot->id);
      snapshot = Find(snapshot->parent_id);
    }
  }

  // A rollback or a REPLACE leaves a snapshot that is nobody's parent.
  void KeepRecentlyLeft(const std::vector<SnapshotLogEntry>& log) {
    for (std::size_t i = 1; i < log.size(); ++i) {
      const std::int64_t id = log[i - 1].snapshot_id;
      if (log[i].timestamp_ms > cutoff_ms_ && !on_a_branch_.contains(id)) kept_.insert(id);
    }
  }

  const std::int64_t now_ms_;
  const Age age_;
  const std::int64_t cutoff_ms_;
  const std::int64_t min_snapshots_;
  std::unordered_map<std::int64_t, const SnapshotInfo*> by_id_;
  std::unordered_set<std::int64_t> on_a_branch_;
  std::unordered_set<std::int64_t> kept_;
  std::vector<std::string> expired_refs_;
};

template <typename Info>
std::vector<std::int32_t> IdsOtherThan(const std::vector<Info>& infos, const std::set<std::int32_t>& used) {
  std::vector<std::int32_t> ids;
  for (const Info& info : infos) {
    if (!used.contains(info.id)) ids.push_back(info.id);
  }
  return ids;
}

// Partition specs and equality deletes may use a dropped column, whose type only an old schema tells.
void KeepEveryColumn(const TableMetadata& metadata, std::set<std::int32_t>& schemas) {
  std::set<FieldId> known;
  const auto learn = [&](const SchemaInfo& schema) {
    const std::size_t before = known.size();
    ForEachLeaf(schema.columns, [&](const Field& leaf) { known.insert(leaf.id); });
    return known.size() > before;
  };
  for (const SchemaInfo& schema : metadata.schemas) {
    if (schemas.contains(schema.id)) learn(schema);
  }
  for (const SchemaInfo& schema : std::views::reverse(metadata.schemas)) {
    if (learn(schema)) schemas.insert(schema.id);
  }
}

void RemoveUnusedDefinitions(const TableFiles& files, const TableMetadata& metadata,
                             const std::vector<const SnapshotInfo*>& kept, std::vector<Update>& updates) {
  std::set<std::int32_t> schemas = {metadata.current_schema_id};
  std::set<std::int32_t> specs = {metadata.default_spec_id};
  bool has_deletes = false;
  const Schema no_columns;
  for (const SnapshotInfo* snapshot : kept) {
    schemas.insert(snapshot->schema_id.value_or(metadata.current_schema_id));
    const ManifestSet manifests(files, metadata, snapshot, no_columns);
    for (const ManifestFile& manifest : manifests.All()) {
      specs.insert(manifest.spec_id);
      has_deletes |= manifest.holds_deletes;
    }
  }
  if (has_deletes || specs.size() > 1) KeepEveryColumn(metadata, schemas);
  if (auto ids = IdsOtherThan(metadata.specs, specs); !ids.empty())
    updates.emplace_back(RemoveSpecs{std::move(ids)});
  if (auto ids = IdsOtherThan(metadata.schemas, schemas); !ids.empty())
    updates.emplace_back(RemoveSchemas{std::move(ids)});
}

// No snapshot goes but those of `walked`: the files of others have not been looked at.
std::vector<Update> ExpiryUpdates(const TableFiles& files, const TableMetadata& metadata,
                                  const ExpiryRules& rules, std::int64_t now_ms,
                                  const std::set<VersionId>& walked) {
  const Retention retention(metadata, rules, now_ms);
  std::vector<Update> updates;
  for (const std::string& name : retention.ExpiredRefs()) updates.emplace_back(RemoveSnapshotRef{name});
  RemoveSnapshots removal;
  std::vector<const SnapshotInfo*> kept;
  for (const auto& snapshot : metadata.snapshots) {
    if (retention.Keeps(snapshot->id) || !walked.contains(VersionId{snapshot->id})) {
      kept.push_back(snapshot.get());
    } else {
      removal.ids.push_back(snapshot->id);
    }
  }
  if (!removal.ids.empty()) updates.emplace_back(std::move(removal));
  if (rules.clean_definitions) RemoveUnusedDefinitions(files, metadata, kept, updates);
  return updates;
}

}  // namespace

void IcebergExpiry::CheckMayDeleteFiles(const Snapshot& state) const {
  CheckCleanUpAllowed(*AsIceberg(state).Metadata());
}

std::int64_t IcebergExpiry::RetentionMs(const Snapshot& state) const {
  return MaxAgeMs(*AsIceberg(state).Metadata());
}

ExpiryPlan IcebergExpiry::PlanExpiry(const Snapshot& state, const ExpiryRules& rules,
                                     std::int64_t now_ms) const {
  const TableMetadata& metadata = *AsIceberg(state).Metadata();
  const Retention retention(metadata, rules, now_ms);
  ExpiryPlan plan;
  for (const auto& snapshot : metadata.snapshots)
    (retention.Keeps(snapshot->id) ? plan.kept : plan.expired).insert(VersionId{snapshot->id});
  plan.edit = NewEdit(metadata, [files = AsIceberg(state).Files(), rules, now_ms,
                                 walked = plan.expired](const TableMetadata& latest) {
    return ExpiryUpdates(files, latest, rules, now_ms, walked);
  });
  const std::string location = NormalizeLocation(metadata.location);
  plan.own_folders = {location, DataFolder(metadata.properties, location),
                      MetadataFolder(metadata.properties, location)};
  return plan;
}

std::unique_ptr<FileGraph> IcebergExpiry::FilesOf(const Snapshot& state,
                                                  const std::function<bool(VersionId)>& is_chosen) const {
  return FilesOfSnapshots(AsIceberg(state).Files(), AsIceberg(state).Metadata(), is_chosen);
}

}  // namespace lochan::iceberg
