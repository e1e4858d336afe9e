#include "formats/iceberg/iceberg_snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/iceberg/delete_index.h"
#include "formats/iceberg/distinct_counts.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/manifest_merge.h"
#include "formats/iceberg/name_mapping.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/spent_deletes.h"
#include "formats/iceberg/summary.h"

namespace lochan::iceberg {
namespace {

bool HoldsData(const ManifestFile& manifest) { return !manifest.holds_deletes; }

bool HoldsLiveDeletes(const ManifestFile& manifest) {
  return manifest.holds_deletes && manifest.Live().files > 0;
}

Error NoSuchVersion(const TableMetadata& metadata, VersionId version) {
  ErrorText text{.what = fmt::format("the table has no version {}", fmt::underlying(version)),
                 .where = metadata.location,
                 .next = "it has no snapshots yet"};
  if (metadata.HasLostSnapshots()) text.what += ": if it had, that has expired or been vacuumed";
  if (const std::optional<std::int64_t> head = metadata.RefSnapshotId(kMainBranch)) {
    const auto oldest =
        std::ranges::min(metadata.snapshots, {}, [](const auto& s) { return s->timestamp_ms; });
    text.next = fmt::format(
        "a version is a snapshot_id from the table's `snapshots`; the oldest readable version is {}, and the "
        "current one is {}",
        oldest->id, *head);
  }
  return {ErrorCode::kNotFound, std::move(text)};
}

// As the table would be if it had kept the columns and partitioning of a ref's snapshot.
std::shared_ptr<const TableMetadata> WithColumnsOf(const TableFiles& files,
                                                   const std::shared_ptr<const TableMetadata>& metadata,
                                                   const std::string& ref) {
  const IcebergSnapshot past(files, metadata, VersionId{metadata->refs.at(ref).snapshot_id});
  auto seen = std::make_shared<TableMetadata>(*metadata);
  seen->current_schema_id = past.SchemaId();
  const auto spec = std::ranges::find(seen->specs, past.Definition().partitioning, &SpecInfo::fields);
  if (spec != seen->specs.end()) seen->default_spec_id = spec->id;
  return seen;
}

}  // namespace

IcebergSnapshot::IcebergSnapshot(TableFiles files, std::shared_ptr<const TableMetadata> metadata,
                                 Destination destination)
    : files_(std::move(files)), metadata_(std::move(metadata)), destination_(std::move(destination)) {
  if (destination_.keeps_columns) metadata_ = WithColumnsOf(files_, metadata_, destination_.branch);
  const std::string branch =
      metadata_->refs.contains(destination_.branch) ? destination_.branch : kMainBranch;
  if (const auto head = metadata_->RefSnapshotId(branch)) {
    info_ = metadata_->FindSnapshot(*head);
    if (info_ == nullptr)
      throw Damaged(fmt::format("the head of the branch '{}' is not among 'snapshots'", branch))
          .At(metadata_->file);
  }
  Define(metadata_->current_schema_id);
  definition_.partitioning = metadata_->SpecWithId(metadata_->default_spec_id).fields;
}

IcebergSnapshot::IcebergSnapshot(TableFiles files, std::shared_ptr<const TableMetadata> metadata,
                                 VersionId version)
    : files_(std::move(files)),
      metadata_(std::move(metadata)),
      info_(metadata_->FindSnapshot(static_cast<std::int64_t>(version))) {
  if (info_ == nullptr) throw NoSuchVersion(*metadata_, version);
  Define(info_->schema_id.value_or(metadata_->current_schema_id));
  definition_.partitioning = SpecOfItsTime();
}

std::optional<VersionId> IcebergSnapshot::Version() const {
  return info_ == nullptr ? std::nullopt : std::optional(VersionId{info_->id});
}

void IcebergSnapshot::Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const {
  const ManifestSet& manifests = Manifests();
  const auto may_match = [&](const ManifestFile& manifest) {
    const PartitionCodec& partitions = manifests.PartitionsOf(manifest);
    const std::optional<std::vector<PartitionRange>> ranges = partitions.Ranges(manifest);
    return !ranges ||
           MatchPartitions(request.filter, definition_.schema, *partitions.Spec(), *ranges) != Match::kNone;
  };
  const DeleteIndex deletes(manifests, *metadata_, may_match);
  const EntryRequest entries{
      .wants_manifest =
          [&](const ManifestFile& manifest) { return HoldsData(manifest) && may_match(manifest); },
      .columns = deletes.WithKeyColumns(ColumnsFor(request)),
      .filter = &request.filter};
  manifests.VisitLive(entries, [&](ManifestEntry entry) { visit(deletes.TaskOf(std::move(entry))); });
}

FileTotals IcebergSnapshot::Totals() const {
  const ManifestSet& manifests = Manifests();
  FileTotals totals{.files = TallyOf(manifests.All()).files};
  if (totals.files == 0) return totals;
  // A summary is optional, may be wrong, and counts the bytes of delete files too.
  const Summary summary = SummaryOf(*info_);
  const std::optional<std::int64_t> bytes = CountIn(summary, kTotalBytesKey);
  if (bytes && CountIn(summary, kTotalFilesKey) == totals.files &&
      std::ranges::none_of(manifests.All(), HoldsLiveDeletes)) {
    totals.bytes = *bytes;
  } else {
    manifests.VisitLive({.wants_manifest = HoldsData},
                        [&](const ManifestEntry& entry) { totals.bytes += entry.file.size_bytes; });
  }
  return totals;
}

std::optional<std::int64_t> IcebergSnapshot::DistinctCount(FieldId column) const {
  return info_ == nullptr ? std::nullopt : FindDistinctCount(*metadata_, *info_, column);
}

std::optional<std::int64_t> IcebergSnapshot::WriterSequence(const std::string& writer) const {
  const std::string key = WriterKey(writer);
  const std::optional<std::int64_t> sequence = CountIn(metadata_->properties, key);
  if (!sequence && metadata_->properties.contains(key)) {
    throw Damaged(fmt::format("the table property '{}' is not a number", key)).At(metadata_->file);
  }
  return sequence;
}

std::vector<std::string> IcebergSnapshot::Writers() const {
  const std::string prefix = WriterKey("");
  std::vector<std::string> writers;
  for (const auto& [key, sequence] : metadata_->properties) {
    if (key.starts_with(prefix)) writers.push_back(key.substr(prefix.size()));
  }
  return writers;
}

MetadataDebt IcebergSnapshot::Debt() const {
  return {.pieces = CountSmallManifests(Manifests().All(), *metadata_),
          .spent_deletes = SpentDeletes(*this, {}).Count(),
          .versions = std::ssize(metadata_->snapshots)};
}

const ManifestSet& IcebergSnapshot::Manifests() const {
  const std::scoped_lock lock(mutex_);
  if (!manifests_) manifests_.emplace(files_, *metadata_, info_, definition_.schema);
  return *manifests_;
}

void IcebergSnapshot::Define(std::int32_t schema_id) {
  const SchemaInfo& schema = metadata_->SchemaWithId(schema_id);
  schema_id_ = schema_id;
  definition_.schema = {.columns = schema.columns, .last_id = FieldId{metadata_->last_column_id}};
  definition_.identifier_fields = schema.identifier_fields;
  const SortOrderInfo* order = FindById(metadata_->sort_orders, metadata_->default_sort_order_id);
  const auto is_there = [&](const SortField& field) {
    return definition_.schema.FindField(field.source) != nullptr;
  };
  if (order != nullptr && std::ranges::all_of(order->fields, is_there))
    definition_.sort_order = order->fields;
  ShowProperties(metadata_->properties, definition_);
  definition_.properties[kFormatVersionKey] = std::to_string(metadata_->format_version);
  mapping_.has_lineage = metadata_->HasLineage();
  if (const std::string_view mapping = ValueOf(metadata_->properties, kNameMappingKey); !mapping.empty()) {
    mapping_.names = InFile(metadata_->file, [&] { return ParseNameMapping(mapping); });
  }
}

// Our own snapshots say which it was. For others, the best witness is their newest manifest.
PartitionSpec IcebergSnapshot::SpecOfItsTime() const {
  std::vector<std::int64_t> candidates;
  if (const std::optional<std::int64_t> id = CountIn(SummaryOf(*info_), kSpecIdKey)) {
    candidates.push_back(*id);
  } else if (!Manifests().All().empty()) {
    const auto age = [](const ManifestFile& m) {
      return std::tuple(m.added.files > 0, m.sequence_number, m.spec_id);
    };
    candidates.push_back(std::ranges::max_element(Manifests().All(), {}, age)->spec_id);
  }
  candidates.push_back(metadata_->default_spec_id);
  const auto fits = [&](const PartitionField& field) {
    return definition_.schema.FindField(field.source) != nullptr;
  };
  for (const std::int64_t id : candidates) {
    const SpecInfo* spec = FindById(metadata_->specs, static_cast<std::int32_t>(id));
    if (spec != nullptr && std::ranges::all_of(spec->fields, fits)) return spec->fields;
  }
  return {};
}

StatsColumns IcebergSnapshot::ColumnsFor(const ScanRequest& request) const {
  StatsColumns columns = AllLeaves(definition_.schema);
  if (request.stats == StatsWanted::kAll) return columns;
  return OnlyAmong(request.filter.Fields(), std::move(columns));
}

}  // namespace lochan::iceberg
