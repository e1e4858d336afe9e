#include "formats/iceberg/rest_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "formats/iceberg/errors.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/schema_json.h"
#include "formats/iceberg/spelling.h"

namespace lochan::iceberg {
namespace {

Error Unknown(std::string_view thing, const std::string& name) {
  return {ErrorCode::kInvalid, {.what = fmt::format("unknown {} '{}'", thing, name)}};
}

Requirement ParseRequirement(const Json& json) {
  const std::string type = json.At("type").Text();
  if (type == "assert-create") return AssertCreate{};
  if (type == "assert-table-uuid") return AssertTableUuid{json.At("uuid").Text()};
  if (type == "assert-ref-snapshot-id")
    return AssertRefSnapshotId{json.At("ref").Text(), json.FindLong("snapshot-id")};
  if (type == "assert-last-assigned-field-id")
    return AssertLastAssignedFieldId{json.At("last-assigned-field-id").Int()};
  if (type == "assert-current-schema-id") return AssertCurrentSchemaId{json.At("current-schema-id").Int()};
  if (type == "assert-last-assigned-partition-id")
    return AssertLastAssignedPartitionId{json.At("last-assigned-partition-id").Int()};
  if (type == "assert-default-spec-id") return AssertDefaultSpecId{json.At("default-spec-id").Int()};
  if (type == "assert-default-sort-order-id")
    return AssertDefaultSortOrderId{json.At("default-sort-order-id").Int()};
  throw Unknown("requirement", type);
}

template <typename Item>
std::vector<Item> ListOf(const Json& json, Item (Json::*read)() const) {
  std::vector<Item> items;
  for (const Json& item : json.Items()) items.push_back((item.*read)());
  return items;
}

// What a client sends is stored as it is, and other readers are stricter than ours.
void RequireOneOf(const Json& json, std::string_view key, std::initializer_list<std::string_view> words) {
  if (const std::string word = json.At(key).Text(); std::ranges::count(words, word) == 0)
    throw Unknown(key, word);
}

void RequireNoNull(const Json& json, std::string_view key) {
  if (json.MembersOtherThan({key}).size() < json.MembersOtherThan({}).size() && !json.Find(key))
    throw Damaged(fmt::format("{} is null", key));
}

SchemaInfo ParseNewSchema(const Json& json) {
  RequireOneOf(json, "type", {"struct"});
  RequireNoNull(json, "identifier-field-ids");
  return ParseSchema(json);
}

SortOrderInfo ParseNewOrder(const Json& json) {
  for (const Json& field : json.At("fields").Items()) {
    RequireOneOf(field, "direction", {"asc", "desc"});
    RequireOneOf(field, "null-order", {"nulls-first", "nulls-last"});
  }
  return ParseSortOrder(json);
}

AddSnapshot ParseNewSnapshot(const Json& json) {
  if (const std::optional<Json> summary = json.Find("summary"))
    RequireOneOf(*summary, "operation", {"append", "replace", "overwrite", "delete"});
  return {std::make_shared<const SnapshotInfo>(ParseSnapshot(json))};
}

SetSnapshotRef ParseNewRef(const Json& json) {
  for (const char* key : {"max-ref-age-ms", "max-snapshot-age-ms", "min-snapshots-to-keep"}) {
    if (json.FindLong(key).value_or(1) < 1) throw Damaged(fmt::format("{} must be above 0", key));
  }
  SetSnapshotRef set{json.At("ref-name").Text(), ParseRef(json)};
  set.ref.others.clear();
  return set;
}

// The protocol lets a client leave the id to the server.
SpecInfo ParseNewSpec(const Json& json) {
  for (const Json& field : json.At("fields").Items()) RequireNoNull(field, "field-id");
  const std::string numbered =
      WithNumber(json.Raw(), "spec-id", json.FindInt("spec-id").value_or(kLastAdded));
  return ParseSpec(JsonDocument(numbered, "spec").Root());
}

std::optional<Update> ParseDefinitionUpdate(const std::string& action, const Json& json) {
  if (action == "assign-uuid") return AssignUuid{json.At("uuid").Text()};
  if (action == "upgrade-format-version") return UpgradeFormatVersion{json.At("format-version").Int()};
  if (action == "set-location") return SetLocation{json.At("location").Text()};
  if (action == "add-schema")
    return AddSchema{ParseNewSchema(json.At("schema")), json.FindInt("last-column-id").value_or(0)};
  if (action == "set-current-schema") return SetCurrentSchema{json.At("schema-id").Int()};
  if (action == "remove-schemas") return RemoveSchemas{ListOf(json.At("schema-ids"), &Json::Int)};
  if (action == "add-spec") return AddSpec{ParseNewSpec(json.At("spec"))};
  if (action == "set-default-spec") return SetDefaultSpec{json.At("spec-id").Int()};
  if (action == "remove-partition-specs") return RemoveSpecs{ListOf(json.At("spec-ids"), &Json::Int)};
  if (action == "add-sort-order") return AddSortOrder{ParseNewOrder(json.At("sort-order"))};
  if (action == "set-default-sort-order") return SetDefaultSortOrder{json.At("sort-order-id").Int()};
  if (action == "set-properties") return SetProperties{json.TextMapOf("updates")};
  if (action == "remove-properties") return RemoveProperties{ListOf(json.At("removals"), &Json::Text)};
  return std::nullopt;
}

Update ParseUpdate(const Json& json) {
  const std::string action = json.At("action").Text();
  if (std::optional<Update> update = ParseDefinitionUpdate(action, json)) return *std::move(update);
  if (action == "add-snapshot") return ParseNewSnapshot(json.At("snapshot"));
  if (action == "set-snapshot-ref") return ParseNewRef(json);
  if (action == "remove-snapshot-ref") return RemoveSnapshotRef{json.At("ref-name").Text()};
  if (action == "remove-snapshots") return RemoveSnapshots{ListOf(json.At("snapshot-ids"), &Json::Long)};
  if (action == "set-statistics") return SetStatistics{ParseStatisticsFile(json.At("statistics"))};
  if (action == "remove-statistics") return RemoveStatistics{json.At("snapshot-id").Long()};
  if (action == "set-partition-statistics")
    return SetStatistics{ParseStatisticsFile(json.At("partition-statistics")), true};
  if (action == "remove-partition-statistics") return RemoveStatistics{json.At("snapshot-id").Long(), true};
  if (action.ends_with("-encryption-key")) throw Unsupported("encrypted Iceberg tables");
  throw Unknown("update", action);
}

class Renumbering {
 public:
  // The fields of one struct come before those inside them.
  void Assign(std::vector<Field>& fields) {
    for (Field& field : fields) {
      const FieldId fresh{Last() + 1};
      ids_[std::exchange(field.id, fresh)] = fresh;
    }
    for (Field& field : fields) Assign(field.type.children);
  }

  void Follow(FieldId& id) const {
    if (!ids_.contains(id)) throw Damaged(fmt::format("the schema has no field {}", fmt::underlying(id)));
    id = ids_.at(id);
  }

  template <typename Rule>
  void FollowSources(std::vector<Rule>& rules) const {
    for (Rule& rule : rules) {
      if (rule.transform.kind == TransformKind::kUnknown) throw Unsupported("this transform");
      Follow(rule.source);
    }
  }

  std::int32_t Last() const { return static_cast<std::int32_t>(ids_.size()); }

 private:
  std::map<FieldId, FieldId> ids_;
};

}  // namespace

TableCommit ParseTableCommit(const Json& request) {
  TableCommit commit{.is_foreign = true};
  for (const Json& item : request.At("requirements").Items())
    commit.requirements.push_back(ParseRequirement(item));
  for (const Json& item : request.At("updates").Items()) commit.updates.push_back(ParseUpdate(item));
  return commit;
}

TableCommit ParseCreation(const Json& request, const std::string& uuid, const std::string& location) {
  SchemaInfo schema = ParseSchema(request.At("schema"));
  Renumbering ids;
  ids.Assign(schema.columns);
  for (FieldId& id : schema.identifier_fields) ids.Follow(id);

  const std::optional<Json> given_spec = request.Find("partition-spec");
  PartitionSpec spec = given_spec ? ParseSpecFields(given_spec->At("fields")).fields : PartitionSpec();
  ids.FollowSources(spec);
  std::vector<std::int32_t> field_ids(spec.size());
  std::ranges::generate(field_ids, [next = kFirstPartitionFieldId]() mutable { return next++; });

  const std::optional<Json> given_order = request.Find("write-order");
  SortOrder order = given_order ? ParseSortOrder(*given_order).fields : SortOrder();
  ids.FollowSources(order);

  Properties properties = request.TextMapOf("properties");
  const auto asked = properties.extract(kFormatVersionKey);
  const std::int64_t version = asked ? ParseCount(asked.mapped()).value_or(0) : kUsualVersion;
  return {
      .requirements = {AssertCreate{}},
      .updates = {AssignUuid{uuid},
                  UpgradeFormatVersion{static_cast<std::int32_t>(std::min<std::int64_t>(version, INT32_MAX))},
                  SetLocation{location},
                  AddSchema{MakeSchema(0, schema.columns, nullptr, schema.identifier_fields), ids.Last()},
                  SetCurrentSchema{kLastAdded}, AddSpec{MakeSpec(0, spec, field_ids)},
                  SetDefaultSpec{kLastAdded},
                  AddSortOrder{MakeSortOrder(order.empty() ? kUnsortedOrderId : 1, order)},
                  SetDefaultSortOrder{kLastAdded}, SetProperties{std::move(properties)}},
      .is_foreign = true};
}

std::string WithNumber(const std::string& object, std::string_view key, std::int64_t number) {
  const JsonDocument document(object, key);
  return JsonObject().Number(key, number).Members(document.Root().MembersOtherThan({key})).Finish();
}

}  // namespace lochan::iceberg
