// Iceberg's metadata tables. The spec leaves them to engines, so columns and values are those of Spark.
#include "table/metadata_tables.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "formats/iceberg/bounds.h"
#include "formats/iceberg/file_records.h"
#include "formats/iceberg/human_text.h"
#include "formats/iceberg/iceberg.h"
#include "formats/iceberg/iceberg_table.h"
#include "table/listing_parts.h"

namespace lochan::iceberg {
namespace {

using enum TypeKind;
using SnapshotsById = std::unordered_map<std::int64_t, const SnapshotInfo*>;

Cell IntCell(std::optional<std::int64_t> number) { return CellOf(number); }
Cell PathCell(const TableFiles& files, const std::string& path) {
  return {ShownPath(path, files.Locate(path))};
}

SnapshotsById IndexSnapshots(const TableMetadata& metadata) {
  SnapshotsById snapshots;
  for (const auto& info : metadata.snapshots) snapshots[info->id] = info.get();
  return snapshots;
}

void ListHistory(const IcebergSnapshot& snapshot, const RowVisitor& visit) {
  const TableMetadata& metadata = *snapshot.Metadata();
  SnapshotsById snapshots = IndexSnapshots(metadata);
  std::unordered_set<std::int64_t> ancestors;
  std::optional<std::int64_t> id = metadata.RefSnapshotId(kMainBranch);
  while (id && snapshots[*id] != nullptr && ancestors.insert(*id).second) id = snapshots[*id]->parent_id;
  for (const SnapshotLogEntry& entry : metadata.snapshot_log) {
    const SnapshotInfo* info = snapshots[entry.snapshot_id];
    visit({InstantCell(entry.timestamp_ms),
           {entry.snapshot_id},
           info != nullptr ? CellOf(info->parent_id) : Cell{},
           {ancestors.contains(entry.snapshot_id)}});
  }
}

void ListMetadataLog(const IcebergSnapshot& snapshot, const RowVisitor& visit) {
  const TableMetadata& metadata = *snapshot.Metadata();
  std::vector<MetadataLogEntry> log = metadata.metadata_log;
  if (!metadata.file.empty()) log.push_back({metadata.last_updated_ms, metadata.file});
  for (const MetadataLogEntry& entry : log) {
    std::optional<std::int64_t> id;
    for (const SnapshotLogEntry& made_current : metadata.snapshot_log) {
      if (made_current.timestamp_ms <= entry.timestamp_ms) id = made_current.snapshot_id;
    }
    const SnapshotInfo* info = id ? metadata.FindSnapshot(*id) : nullptr;
    visit({InstantCell(entry.timestamp_ms), PathCell(snapshot.Files(), entry.file), CellOf(id),
           info != nullptr ? IntCell(info->schema_id) : Cell{},
           info != nullptr ? Cell{info->sequence_number} : Cell{}});
  }
}

void ListRefs(const IcebergSnapshot& snapshot, const RowVisitor& visit) {
  for (const auto& [name, ref] : snapshot.Metadata()->refs) {
    visit({{name},
           {ToUpper(ref.type)},
           {ref.snapshot_id},
           CellOf(ref.max_ref_age_ms),
           IntCell(ref.min_snapshots_to_keep),
           CellOf(ref.max_snapshot_age_ms)});
  }
}

Cell BoundText(const std::optional<std::string>& bytes, const PartitionField& field, const Schema& schema) {
  if (!bytes) return {std::string("null")};
  const Field* source = schema.FindField(field.source);
  if (source == nullptr || field.transform.kind == TransformKind::kUnknown) return {};
  const std::optional<Value> value = DecodeBound(*bytes, field.transform.ResultType(source->type));
  if (!value) return {};
  std::string text = HumanText(*value, field, schema);
  return IsUtf8(text) ? Cell{std::move(text)} : Cell{};
}

Cell Summaries(const ManifestFile& manifest, const PartitionSpec& spec, const Schema& schema) {
  if (!manifest.partitions) return {};
  Row fields;
  for (std::size_t i = 0; i < std::min(spec.size(), manifest.partitions->size()); ++i) {
    const FieldSummary& summary = (*manifest.partitions)[i];
    fields.push_back({.items = Row{{summary.contains_null},
                                   CellOf(summary.contains_nan),
                                   BoundText(summary.lower_bound, spec[i], schema),
                                   BoundText(summary.upper_bound, spec[i], schema)}});
  }
  return {.items = std::move(fields)};
}

std::vector<Field> ManifestColumns() {
  std::vector<Field> columns = {Column("content", kInt), Column("path", kString), Column("length", kLong),
                                Column("partition_spec_id", kInt), Column("added_snapshot_id", kLong)};
  for (const std::string content : {"data", "delete"}) {
    for (const char* status : {"added_", "existing_", "deleted_"})
      columns.push_back(Column(status + content + "_files_count", kInt));
  }
  const Field summary =
      StructColumn("element", {Column("contains_null", kBoolean), Column("contains_nan", kBoolean),
                               Column("lower_bound", kString), Column("upper_bound", kString)});
  columns.push_back({.name = "partition_summaries", .type = Type{.kind = kList, .children = {summary}}});
  return columns;
}

// Newest first, as the manifest list has them.
void VisitManifests(const IcebergSnapshot& snapshot, const SnapshotInfo* info,
                    const std::function<void(const ManifestFile&, Row)>& visit) {
  const Schema schema = CurrentSchema(*snapshot.Metadata());
  const ManifestSet manifests(snapshot.Files(), *snapshot.Metadata(), info, schema);
  std::for_each(manifests.All().rbegin(), manifests.All().rend(), [&](const ManifestFile& manifest) {
    Row row = {IntCell(manifest.holds_deletes ? 1 : 0), PathCell(snapshot.Files(), manifest.path),
               IntCell(manifest.length), IntCell(manifest.spec_id), IntCell(manifest.added_snapshot_id)};
    for (const bool of_deletes : {false, true}) {
      for (const Tally& tally : {manifest.added, manifest.existing, manifest.deleted})
        row.push_back(IntCell(of_deletes == manifest.holds_deletes ? tally.files : 0));
    }
    row.push_back(Summaries(manifest, *manifests.PartitionsOf(manifest).Spec(), schema));
    visit(manifest, std::move(row));
  });
}

void ListManifests(const IcebergSnapshot& snapshot, const RowVisitor& visit) {
  VisitManifests(snapshot, snapshot.Info(),
                 [&](const ManifestFile& /*manifest*/, const Row& row) { visit(row); });
}

void ListAllManifests(const IcebergSnapshot& snapshot, const RowVisitor& visit) {
  for (const auto& info : snapshot.Metadata()->snapshots) {
    VisitManifests(snapshot, info.get(), [&](const ManifestFile& manifest, Row row) {
      row.insert(row.end(), {{info->id}, CellOf(manifest.key_metadata)});
      visit(row);
    });
  }
}

std::optional<ListedRelation> TableOfFiles(const std::shared_ptr<const Snapshot>& snapshot,
                                           std::string_view kind) {
  if (kind == "partitions") return PartitionsTable(ListFiles(snapshot, {}));
  const bool all = kind.starts_with("all_");
  if (all) kind.remove_prefix(kind.find('_') + 1);
  if (kind == "entries") return EntriesTable(ListFiles(snapshot, {.removed = true, .every_snapshot = all}));
  const EntryChoice choice{.data = kind == "files" || kind == "data_files",
                           .deletes = kind == "files" || kind == "delete_files",
                           .every_snapshot = all};
  if (!choice.data && !choice.deletes) return std::nullopt;
  return FilesTable(ListFiles(snapshot, choice));
}

}  // namespace

std::optional<ListedRelation> IcebergFormat::MetadataTable(const std::shared_ptr<const Snapshot>& snapshot,
                                                           std::string_view kind) const {
  const auto listing = [&snapshot](auto list, std::vector<Field> columns) {
    return ListedRelation{std::move(columns),
                          [snapshot, list](const RowVisitor& visit) { list(AsIceberg(*snapshot), visit); }};
  };
  if (kind == "history") {
    return listing(ListHistory, {Column("made_current_at", kTimestampTz), Column("snapshot_id", kLong),
                                 Column("parent_id", kLong), Column("is_current_ancestor", kBoolean)});
  }
  if (kind == "metadata_log_entries") {
    return listing(ListMetadataLog, {Column("timestamp", kTimestampTz), Column("file", kString),
                                     Column("latest_snapshot_id", kLong), Column("latest_schema_id", kInt),
                                     Column("latest_sequence_number", kLong)});
  }
  if (kind == "refs") {
    return listing(ListRefs, {Column("name", kString), Column("type", kString), Column("snapshot_id", kLong),
                              Column("max_reference_age_in_ms", kLong), Column("min_snapshots_to_keep", kInt),
                              Column("max_snapshot_age_in_ms", kLong)});
  }
  if (kind == "manifests") return listing(ListManifests, ManifestColumns());
  if (kind == "all_manifests") {
    std::vector<Field> columns = ManifestColumns();
    columns.insert(columns.end(), {Column("reference_snapshot_id", kLong), Column("key_metadata", kBinary)});
    return listing(ListAllManifests, std::move(columns));
  }
  return TableOfFiles(snapshot, kind);
}

FileList IcebergFormat::DeleteFiles(const std::shared_ptr<const Snapshot>& snapshot) const {
  return ListFiles(snapshot, {.data = false});
}

}  // namespace lochan::iceberg
