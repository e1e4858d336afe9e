#include "formats/iceberg/metadata.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/json_reader.h"
#include "formats/iceberg/schema_json.h"

namespace lochan::iceberg {
namespace {

// Older writers say this where there is no current snapshot.
constexpr std::int64_t kNoSnapshot = -1;

// Version 1 may have only the current schema and spec, under other keys.
void ReadSchemasAndSpecs(const Json& json, TableMetadata& metadata) {
  if (metadata.format_version > 1 || json.Find("schemas")) {
    for (const Json& schema : json.At("schemas").Items()) metadata.schemas.push_back(ParseSchema(schema));
    metadata.current_schema_id = json.At("current-schema-id").Int();
  } else {
    metadata.schemas = {ParseSchema(json.At("schema"))};
    metadata.current_schema_id = metadata.schemas.front().id;
  }
  if (metadata.format_version > 1 || json.Find("partition-specs")) {
    for (const Json& spec : json.At("partition-specs").Items()) metadata.specs.push_back(ParseSpec(spec));
    metadata.default_spec_id = json.At("default-spec-id").Int();
  } else {
    SpecInfo spec = ParseSpecFields(json.At("partition-spec"));
    const std::string fields =
        spec.unknown_transform ? json.At("partition-spec").Raw() : SpecFieldsJson(spec);
    spec.json = JsonObject().Number("spec-id", spec.id).Raw("fields", fields).Finish();
    metadata.specs = {std::move(spec)};
  }
  metadata.SchemaWithId(metadata.current_schema_id);
  metadata.SpecWithId(metadata.default_spec_id);
}

void ReadRefs(const Json& json, TableMetadata& metadata) {
  if (const std::optional<Json> refs = json.Find("refs")) {
    for (const Json& ref : refs->Members()) metadata.refs.emplace(ref.Key(), ParseRef(ref));
  }
  const std::int64_t current = json.FindLong("current-snapshot-id").value_or(kNoSnapshot);
  if (current != kNoSnapshot) {
    const SnapshotRef& main = metadata.refs.emplace(kMainBranch, SnapshotRef{current}).first->second;
    if (main.snapshot_id != current) throw Damaged("'current-snapshot-id' and the main branch differ");
  }
  const std::optional<std::int64_t> head = metadata.RefSnapshotId(kMainBranch);
  if (head && metadata.FindSnapshot(*head) == nullptr) {
    throw Damaged(fmt::format("the current snapshot {} is not among 'snapshots'", *head));
  }
}

void ReadHistory(const Json& json, TableMetadata& metadata) {
  for (const Json& snapshot : json.ItemsOf("snapshots")) {
    metadata.snapshots.push_back(std::make_shared<const SnapshotInfo>(ParseSnapshot(snapshot)));
  }
  ReadRefs(json, metadata);
  for (const Json& entry : json.ItemsOf("snapshot-log")) {
    metadata.snapshot_log.push_back({entry.At("timestamp-ms").Long(), entry.At("snapshot-id").Long()});
  }
  for (const Json& entry : json.ItemsOf("metadata-log")) {
    metadata.metadata_log.push_back({entry.At("timestamp-ms").Long(), entry.At("metadata-file").Text()});
  }
  for (const Json& file : json.ItemsOf("statistics"))
    metadata.statistics.push_back(ParseStatisticsFile(file));
  for (const Json& file : json.ItemsOf("partition-statistics"))
    metadata.partition_statistics.push_back(ParseStatisticsFile(file));
}

// A counter that its writer left too low would have us give a number out twice: a new column would show an
// old one's values, and old deletes would apply to new rows.
void RaiseCounters(TableMetadata& metadata) {
  for (const SchemaInfo& schema : metadata.schemas) RaiseToHighestId(schema.columns, metadata.last_column_id);
  for (const SpecInfo& spec : metadata.specs) {
    for (const std::int32_t id : spec.field_ids)
      metadata.last_partition_id = std::max(metadata.last_partition_id, id);
  }
  for (const auto& snapshot : metadata.snapshots) {
    metadata.last_sequence_number = std::max(metadata.last_sequence_number, snapshot->sequence_number);
    std::int64_t end = 0;
    if (__builtin_add_overflow(snapshot->first_row_id.value_or(0), snapshot->added_rows, &end))
      throw Damaged("row ids pass the range of 64 bits");
    metadata.next_row_id = std::max(metadata.next_row_id, end);
  }
}

std::string TextMapJson(const std::map<std::string, std::string>& map) {
  JsonObject json;
  for (const auto& [key, value] : map) json.Text(key, value);
  return json.Finish();
}

std::string RefJson(const SnapshotRef& ref) {
  JsonObject json;
  json.Number("snapshot-id", ref.snapshot_id).Text("type", ref.type);
  if (ref.max_ref_age_ms) json.Number("max-ref-age-ms", *ref.max_ref_age_ms);
  if (ref.max_snapshot_age_ms) json.Number("max-snapshot-age-ms", *ref.max_snapshot_age_ms);
  if (ref.min_snapshots_to_keep) json.Number("min-snapshots-to-keep", *ref.min_snapshots_to_keep);
  return json.Members(ref.others).Finish();
}

std::string RefsJson(const std::map<std::string, SnapshotRef>& refs) {
  JsonObject json;
  for (const auto& [name, ref] : refs) json.Raw(name, RefJson(ref));
  return json.Finish();
}

std::string SnapshotLogEntryJson(const SnapshotLogEntry& entry) {
  return fmt::format(R"({{"timestamp-ms":{},"snapshot-id":{}}})", entry.timestamp_ms, entry.snapshot_id);
}

std::string MetadataLogEntryJson(const MetadataLogEntry& entry) {
  return JsonObject().Number("timestamp-ms", entry.timestamp_ms).Text("metadata-file", entry.file).Finish();
}

}  // namespace

SnapshotInfo ParseSnapshot(const Json& json) {
  SnapshotInfo snapshot{.id = json.At("snapshot-id").Long(),
                        .parent_id = json.FindLong("parent-snapshot-id"),
                        .sequence_number = json.FindLong("sequence-number").value_or(0),
                        .timestamp_ms = json.At("timestamp-ms").Long(),
                        .schema_id = json.FindInt("schema-id"),
                        .first_row_id = json.FindLong("first-row-id"),
                        .added_rows = json.FindLong("added-rows").value_or(0),
                        .json = json.Raw()};
  if (json.Find("manifest-list") || !json.Find("manifests")) {
    snapshot.manifest_list = json.At("manifest-list").Text();
  } else {
    for (const Json& manifest : json.ItemsOf("manifests")) snapshot.manifests.push_back(manifest.Text());
  }
  return snapshot;
}

SnapshotRef ParseRef(const Json& json) {
  return {.snapshot_id = json.At("snapshot-id").Long(),
          .type = ToLower(json.At("type").Text()),
          .max_ref_age_ms = json.FindLong("max-ref-age-ms"),
          .max_snapshot_age_ms = json.FindLong("max-snapshot-age-ms"),
          .min_snapshots_to_keep = json.FindInt("min-snapshots-to-keep"),
          .others = json.MembersOtherThan(
              {"snapshot-id", "type", "max-ref-age-ms", "max-snapshot-age-ms", "min-snapshots-to-keep"})};
}

void RaiseToHighestId(const std::vector<Field>& fields, std::int32_t& last_id) {
  for (const Field& field : fields) {
    last_id = std::max(last_id, fmt::underlying(field.id));
    RaiseToHighestId(field.type.children, last_id);
  }
}

const SchemaInfo& TableMetadata::SchemaWithId(std::int32_t id) const {
  if (const SchemaInfo* schema = FindById(schemas, id)) return *schema;
  throw Damaged(fmt::format("there is no schema {}", id)).At(file);
}

const SpecInfo& TableMetadata::SpecWithId(std::int32_t id) const {
  if (const SpecInfo* spec = FindById(specs, id)) return *spec;
  throw Damaged(fmt::format("there is no partition spec {}", id)).At(file);
}

const SnapshotInfo* TableMetadata::FindSnapshot(std::int64_t id) const {
  const auto found = std::ranges::find(snapshots, id, &SnapshotInfo::id);
  return found == snapshots.end() ? nullptr : found->get();
}

std::optional<std::int64_t> TableMetadata::RefSnapshotId(const std::string& ref) const {
  const auto found = refs.find(ref);
  return found == refs.end() ? std::nullopt : std::optional(found->second.snapshot_id);
}

void TableMetadata::CheckWritable() const {
  if (format_version >= kUsualVersion) return;
  throw Unsupported(fmt::format("writing to tables of Iceberg format version {}", format_version),
                    "upgrade it in place with ALTER TABLE ... SET TBLPROPERTIES ('format-version' = '2')")
      .At(file);
}

TableMetadata ParseMetadata(std::string_view text) {
  const JsonDocument document(text, "table metadata");
  const Json json = document.Root();
  TableMetadata metadata;
  metadata.format_version = json.At("format-version").Int();
  if (metadata.format_version < 1 || metadata.format_version > kLatestVersion) {
    throw Unsupported(fmt::format("Iceberg format version {}", metadata.format_version));
  }
  metadata.location = json.At("location").Text();
  metadata.uuid = json.TextOf("table-uuid");
  if (metadata.format_version > 1) metadata.last_sequence_number = json.At("last-sequence-number").Long();
  // The first releases that wrote version 3 kept no lineage.
  if (metadata.HasLineage()) metadata.next_row_id = json.FindLong("next-row-id").value_or(0);
  metadata.last_updated_ms = json.At("last-updated-ms").Long();
  metadata.last_column_id = json.At("last-column-id").Int();
  metadata.last_partition_id = json.FindInt("last-partition-id").value_or(metadata.last_partition_id);
  ReadSchemasAndSpecs(json, metadata);
  for (const Json& order : json.ItemsOf("sort-orders")) metadata.sort_orders.push_back(ParseSortOrder(order));
  metadata.default_sort_order_id = json.FindInt("default-sort-order-id").value_or(kUnsortedOrderId);
  metadata.properties = json.TextMapOf("properties");
  ReadHistory(json, metadata);
  RaiseCounters(metadata);
  metadata.others = json.MembersOtherThan(
      {"format-version",  "table-uuid",          "location",       "last-sequence-number",
       "next-row-id",     "last-updated-ms",     "last-column-id", "schema",
       "schemas",         "current-schema-id",   "partition-spec", "partition-specs",
       "default-spec-id", "last-partition-id",   "sort-orders",    "default-sort-order-id",
       "properties",      "current-snapshot-id", "refs",           "snapshots",
       "snapshot-log",    "metadata-log",        "statistics",     "partition-statistics"});
  return metadata;
}

std::string MetadataJson(const TableMetadata& metadata) {
  const auto kept_json = [](const auto& info) -> const std::string& { return info.json; };
  const auto snapshot_json = [](const auto& snapshot) -> const std::string& { return snapshot->json; };
  JsonObject json;
  json.Number("format-version", metadata.format_version);
  if (metadata.HasLineage()) json.Number("next-row-id", metadata.next_row_id);
  if (metadata.format_version == 1) {
    const JsonDocument spec(metadata.SpecWithId(metadata.default_spec_id).json, "spec");
    json.Raw("schema", metadata.SchemaWithId(metadata.current_schema_id).json)
        .Raw("partition-spec", spec.Root().At("fields").Raw());
  }
  // Version 3 forbids the old way of saying that there is none.
  const std::optional<std::int64_t> head = metadata.RefSnapshotId(kMainBranch);
  if (head || !metadata.HasLineage()) json.Number("current-snapshot-id", head.value_or(kNoSnapshot));
  if (!metadata.uuid.empty()) json.Text("table-uuid", metadata.uuid);
  if (!metadata.sort_orders.empty()) {
    json.Number("default-sort-order-id", metadata.default_sort_order_id)
        .Raw("sort-orders", JsonArray(metadata.sort_orders, kept_json));
  }
  return json.Text("location", metadata.location)
      .Number("last-sequence-number", metadata.last_sequence_number)
      .Number("last-updated-ms", metadata.last_updated_ms)
      .Number("last-column-id", metadata.last_column_id)
      .Number("current-schema-id", metadata.current_schema_id)
      .Raw("schemas", JsonArray(metadata.schemas, kept_json))
      .Number("default-spec-id", metadata.default_spec_id)
      .Raw("partition-specs", JsonArray(metadata.specs, kept_json))
      .Number("last-partition-id", metadata.last_partition_id)
      .Raw("properties", TextMapJson(metadata.properties))
      .Raw("refs", RefsJson(metadata.refs))
      .Raw("snapshots", JsonArray(metadata.snapshots, snapshot_json))
      .Raw("snapshot-log", JsonArray(metadata.snapshot_log, SnapshotLogEntryJson))
      .Raw("metadata-log", JsonArray(metadata.metadata_log, MetadataLogEntryJson))
      .Raw("statistics", JsonArray(metadata.statistics, StatisticsFileJson))
      .Raw("partition-statistics", JsonArray(metadata.partition_statistics, StatisticsFileJson))
      .Members(metadata.others)
      .Finish();
}

Summary SummaryOf(const SnapshotInfo& snapshot) {
  return JsonDocument(snapshot.json, "snapshot").Root().TextMapOf("summary");
}

SnapshotInfo WithSummary(SnapshotInfo snapshot, const Summary& summary) {
  JsonObject json;
  json.Number("snapshot-id", snapshot.id);
  if (snapshot.parent_id) json.Number("parent-snapshot-id", *snapshot.parent_id);
  json.Number("sequence-number", snapshot.sequence_number).Number("timestamp-ms", snapshot.timestamp_ms);
  if (snapshot.schema_id) json.Number("schema-id", *snapshot.schema_id);
  if (snapshot.manifest_list) json.Text("manifest-list", *snapshot.manifest_list);
  if (snapshot.first_row_id)
    json.Number("first-row-id", *snapshot.first_row_id).Number("added-rows", snapshot.added_rows);
  snapshot.json = json.Raw("summary", TextMapJson(summary)).Finish();
  return snapshot;
}

}  // namespace lochan::iceberg
