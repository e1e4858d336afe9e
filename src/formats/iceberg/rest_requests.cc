#include "formats/iceberg/rest_requests.h"

#include <functional>
#include <set>

#include "base/json_string.h"
#include "formats/iceberg/definition.h"
#include "formats/iceberg/properties.h"

namespace lochan::iceberg {
namespace {

JsonObject Action(std::string_view name) { return JsonObject().Text("action", name); }

template <typename Number>
std::string Numbers(const std::vector<Number>& numbers) {
  return JsonArray(numbers, [](Number number) { return std::to_string(number); });
}

// A server may give a schema, a spec or an order another id than ours, so one that the commit adds is not
// named by its id.
class UpdateWriter {
 public:
  JsonObject operator()(const AssignUuid& update) { return Action("assign-uuid").Text("uuid", update.uuid); }
  JsonObject operator()(const UpgradeFormatVersion& update) {
    return Action("upgrade-format-version").Number("format-version", update.version);
  }
  JsonObject operator()(const SetLocation& update) {
    return Action("set-location").Text("location", update.location);
  }
  JsonObject operator()(const AddSchema& update) {
    schema_ = update.schema.id;
    return Action("add-schema")
        .Raw("schema", update.schema.json)
        .Number("last-column-id", update.last_column_id);
  }
  JsonObject operator()(const SetCurrentSchema& update) const {
    return Action("set-current-schema").Number("schema-id", update.id == schema_ ? kLastAdded : update.id);
  }
  JsonObject operator()(const AddSpec& update) {
    spec_ = update.spec.id;
    return Action("add-spec").Raw("spec", update.spec.json);
  }
  JsonObject operator()(const SetDefaultSpec& update) const {
    return Action("set-default-spec").Number("spec-id", update.id == spec_ ? kLastAdded : update.id);
  }
  JsonObject operator()(const AddSortOrder& update) {
    order_ = update.order.id;
    return Action("add-sort-order").Raw("sort-order", update.order.json);
  }
  JsonObject operator()(const SetDefaultSortOrder& update) const {
    return Action("set-default-sort-order")
        .Number("sort-order-id", update.id == order_ ? kLastAdded : update.id);
  }
  JsonObject operator()(const AddSnapshot& update) {
    return Action("add-snapshot").Raw("snapshot", update.snapshot->json);
  }
  JsonObject operator()(const SetSnapshotRef& update) {
    const SnapshotRef& ref = update.ref;
    JsonObject json = Action("set-snapshot-ref").Text("ref-name", update.name).Text("type", ref.type);
    json.Number("snapshot-id", ref.snapshot_id);
    if (ref.max_ref_age_ms) json.Number("max-ref-age-ms", *ref.max_ref_age_ms);
    if (ref.max_snapshot_age_ms) json.Number("max-snapshot-age-ms", *ref.max_snapshot_age_ms);
    if (ref.min_snapshots_to_keep) json.Number("min-snapshots-to-keep", *ref.min_snapshots_to_keep);
    return json;
  }
  JsonObject operator()(const RemoveSnapshotRef& update) {
    return Action("remove-snapshot-ref").Text("ref-name", update.name);
  }
  JsonObject operator()(const RemoveSnapshots& update) {
    return Action("remove-snapshots").Raw("snapshot-ids", Numbers(update.ids));
  }
  JsonObject operator()(const SetStatistics& update) {
    const std::string kind = update.of_partitions ? "partition-statistics" : "statistics";
    return Action("set-" + kind)
        .Number("snapshot-id", update.file.snapshot_id)
        .Raw(kind, StatisticsFileJson(update.file));
  }
  JsonObject operator()(const RemoveStatistics& update) {
    return Action(update.of_partitions ? "remove-partition-statistics" : "remove-statistics")
        .Number("snapshot-id", update.snapshot_id);
  }
  JsonObject operator()(const RemoveSchemas& update) {
    return Action("remove-schemas").Raw("schema-ids", Numbers(update.ids));
  }
  JsonObject operator()(const RemoveSpecs& update) {
    return Action("remove-partition-specs").Raw("spec-ids", Numbers(update.ids));
  }
  JsonObject operator()(const SetProperties& update) {
    JsonObject properties;
    for (const auto& [key, value] : update.updates) properties.Text(key, value);
    return Action("set-properties").Raw("updates", properties.Finish());
  }
  JsonObject operator()(const RemoveProperties& update) {
    return Action("remove-properties").Raw("removals", JsonArray(update.removals, JsonString));
  }

 private:
  std::int32_t schema_ = kLastAdded;
  std::int32_t spec_ = kLastAdded;
  std::int32_t order_ = kLastAdded;
};

std::set<std::string> RefsThatMatter(const TableMetadata& base, const TableCommit& commit) {
  std::set<std::string> names;
  bool do_all = false;
  for (const Requirement& requirement : commit.requirements) {
    if (const auto* head = std::get_if<AssertRefSnapshotId>(&requirement)) names.insert(head->ref);
    if (const auto* whole = std::get_if<AssertRef>(&requirement)) names.insert(whole->name);
    do_all |= std::holds_alternative<AssertMetadataFile>(requirement);
  }
  for (const Update& update : commit.updates) {
    if (const auto* set = std::get_if<SetSnapshotRef>(&update)) names.insert(set->name);
    if (const auto* remove = std::get_if<RemoveSnapshotRef>(&update)) names.insert(remove->name);
    do_all |= std::holds_alternative<RemoveSnapshots>(update);
  }
  for (const auto& [name, ref] : base.refs) {
    if (do_all) names.insert(name);
  }
  return names;
}

std::vector<JsonObject> RequirementsOf(const TableMetadata* base, const TableCommit& commit) {
  if (base == nullptr) return {JsonObject().Text("type", "assert-create")};
  std::vector<JsonObject> all = {JsonObject().Text("type", "assert-table-uuid").Text("uuid", base->uuid)};
  for (const auto& [key, id] : {std::pair("last-assigned-field-id", base->last_column_id),
                                std::pair("current-schema-id", base->current_schema_id),
                                std::pair("last-assigned-partition-id", base->last_partition_id),
                                std::pair("default-spec-id", base->default_spec_id),
                                std::pair("default-sort-order-id", base->default_sort_order_id)})
    all.push_back(JsonObject().Text("type", std::string("assert-") + key).Number(key, id));
  for (const std::string& name : RefsThatMatter(*base, commit)) {
    const std::optional<std::int64_t> id = base->RefSnapshotId(name);
    all.push_back(JsonObject()
                      .Text("type", "assert-ref-snapshot-id")
                      .Text("ref", name)
                      .Raw("snapshot-id", id ? std::to_string(*id) : "null"));
  }
  return all;
}

}  // namespace

std::string CommitRequest(const std::string& identifier, const TableMetadata* base,
                          const TableCommit& commit) {
  UpdateWriter writer;
  return JsonObject()
      .Raw("identifier", identifier)
      .Raw("requirements", JsonArray(RequirementsOf(base, commit), std::mem_fn(&JsonObject::Finish)))
      .Raw("updates", JsonArray(commit.updates,
                                [&](const Update& update) { return std::visit(writer, update).Finish(); }))
      .Finish();
}

std::string StagingRequest(const std::string& name, const TableDefinition& definition,
                           const std::optional<std::string>& location) {
  const TableMetadata table =
      ApplyCommit(nullptr, {.updates = CreationUpdates("none", "none", definition)}, 0).value();
  JsonObject request = JsonObject().Text("name", name).Boolean("stage-create", true);
  request.Raw("schema", table.SchemaWithId(table.current_schema_id).json);
  request.Raw("properties",
              JsonObject().Text(kFormatVersionKey, std::to_string(table.format_version)).Finish());
  if (location) request.Text("location", *location);
  return request.Finish();
}

}  // namespace lochan::iceberg
