#include "formats/iceberg/definition.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "formats/iceberg/errors.h"
#include "formats/iceberg/format_version.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/schema_json.h"

namespace lochan::iceberg {
namespace {

template <typename Info>
std::int32_t NextId(const std::vector<Info>& infos) {
  return infos.empty() ? 0 : std::ranges::max(infos, {}, &Info::id).id + 1;
}

void CheckPartitionField(const PartitionField& field, const TableMetadata& base, const Schema& schema) {
  if (field.transform.kind == TransformKind::kUnknown) {
    const auto spec = std::ranges::find_if(
        base.specs, [&](const SpecInfo& s) { return std::ranges::count(s.fields, field) > 0; });
    throw Unsupported(fmt::format("writing with the partition transform '{}'",
                                  spec == base.specs.end() ? "unknown" : spec->unknown_transform.value()));
  }
  if (schema.FindField(field.source) == nullptr) {
    throw Unsupported(
        fmt::format("writing with the partition field '{}', whose column was dropped", field.name));
  }
  MakePartitionField(schema, field.source, field.transform);
  // The reference implementation cannot open a table in which one name means two things.
  const auto column = std::ranges::find(schema.columns, field.name, &Field::name);
  if (column != schema.columns.end() && column->id != field.source) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the column '{}' has the name that Iceberg gives the partition field {}",
                                     field.name, PartitionFieldSql(field, schema)),
                 .next = "give the column another name"});
  }
}

void CheckPartitioning(const TableDefinition& definition, const TableMetadata& base) {
  std::set<std::string_view> names;
  for (const PartitionField& field : definition.partitioning) {
    CheckPartitionField(field, base, definition.schema);
    if (names.insert(field.name).second) continue;
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("two partition fields would be named '{}'", field.name),
                 .next = "use each transform of a column once"});
  }
}

class UpdatePlanner {
 public:
  UpdatePlanner(const TableMetadata& base, const TableDefinition& definition, Operation operation)
      : base_(base), definition_(definition), operation_(operation) {}

  std::vector<Update> Plan() && {
    CheckPartitioning(definition_, base_);
    Properties before = base_.properties;
    before[kFormatVersionKey] = std::to_string(base_.format_version);
    CheckProperties(definition_.properties, before);
    PlanVersion();
    PlanSchema();
    PlanSpec();
    PlanSortOrder();
    PlanProperties();
    return std::move(updates_);
  }

 private:
  void PlanVersion() {
    const std::int32_t version = VersionFor(base_, definition_);
    if (version < kUsualVersion) base_.CheckWritable();
    if (version > base_.format_version) updates_.emplace_back(UpgradeFormatVersion{version});
  }

  void PlanSchema() {
    const SchemaInfo* current = FindById(base_.schemas, base_.current_schema_id);
    if (current != nullptr && current->columns == definition_.schema.columns) return;
    SchemaInfo schema = MakeSchema(NextId(base_.schemas), definition_.schema.columns,
                                   operation_ == Operation::kReplace ? nullptr : current);
    if (current != nullptr && current->columns == schema.columns) return;
    changes_schema_ = true;
    // RESTORE comes back to an earlier schema. Of several that fit, the last says most about the columns.
    const SchemaInfo* known = nullptr;
    for (const SchemaInfo& old : base_.schemas) {
      if (old.columns == schema.columns && !old.field_with_default) known = &old;
    }
    const std::int32_t id = known != nullptr ? known->id : schema.id;
    if (known == nullptr) {
      updates_.emplace_back(
          AddSchema{std::move(schema), static_cast<std::int32_t>(definition_.schema.last_id)});
    }
    updates_.emplace_back(SetCurrentSchema{id});
  }

  void PlanSpec() {
    const PartitionSpec& fields = definition_.partitioning;
    const SpecInfo* current = FindById(base_.specs, base_.default_spec_id);
    if (current != nullptr && current->fields == fields) return;
    // The spec has a writer reuse an equal spec, and the id of an equal field.
    const auto known = std::ranges::find(base_.specs, fields, &SpecInfo::fields);
    const std::int32_t id = known == base_.specs.end() ? NextId(base_.specs) : known->id;
    if (known == base_.specs.end()) {
      std::int32_t last_id = base_.last_partition_id;
      std::vector<std::int32_t> field_ids;
      for (const PartitionField& field : fields) {
        const std::optional<std::int32_t> known_id = KnownFieldId(field);
        field_ids.push_back(known_id ? *known_id : ++last_id);
      }
      updates_.emplace_back(AddSpec{MakeSpec(id, fields, field_ids)});
    }
    updates_.emplace_back(SetDefaultSpec{id});
  }

  std::optional<std::int32_t> KnownFieldId(const PartitionField& field) const {
    for (const SpecInfo& spec : base_.specs) {
      for (std::size_t i = 0; i < spec.fields.size(); ++i) {
        if (spec.fields[i] == field) return spec.field_ids[i];
      }
    }
    return std::nullopt;
  }

  // Other engines cannot open a table whose sort order names a column that it lacks.
  void PlanSortOrder() {
    const SortOrderInfo* current = FindById(base_.sort_orders, base_.default_sort_order_id);
    const auto is_there = [&](FieldId source) { return definition_.schema.FindField(source) != nullptr; };
    if (current != nullptr && std::ranges::all_of(current->sources, is_there)) return;
    if (FindById(base_.sort_orders, kUnsortedOrderId) == nullptr)
      updates_.emplace_back(AddSortOrder{UnsortedOrder()});
    updates_.emplace_back(SetDefaultSortOrder{kUnsortedOrderId});
  }

  void PlanProperties() {
    Properties wanted = StoredProperties(definition_);
    const auto old_mapping = base_.properties.find(kNameMappingKey);
    // Earlier snapshots may have files that cannot be read without it.
    if (operation_ == Operation::kReplace && old_mapping != base_.properties.end())
      wanted.insert(*old_mapping);
    if (const std::string_view mapping = ValueOf(wanted, kNameMappingKey);
        changes_schema_ && !mapping.empty()) {
      wanted[kNameMappingKey] = ExtendNameMapping(mapping, definition_.schema.columns);
    }

    RemoveProperties remove;
    for (const auto& [key, value] : base_.properties) {
      const auto kept = wanted.find(key);
      if (kept == wanted.end()) {
        if (!IsOurs(key)) remove.removals.push_back(key);
      } else if (kept->second == value) {
        wanted.erase(kept);
      }
    }
    if (!remove.removals.empty()) updates_.emplace_back(std::move(remove));
    if (!wanted.empty()) updates_.emplace_back(SetProperties{std::move(wanted)});
  }

  const TableMetadata& base_;
  const TableDefinition& definition_;
  Operation operation_;
  bool changes_schema_ = false;
  std::vector<Update> updates_;
};

}  // namespace

std::vector<Update> CreationUpdates(const std::string& uuid, const std::string& location,
                                    const TableDefinition& definition) {
  std::vector<Update> updates = DefinitionUpdates(TableMetadata(), definition, Operation::kCreate);
  updates.insert(updates.begin(), {AssignUuid{uuid}, SetLocation{location}});
  return updates;
}

std::vector<Update> DefinitionUpdates(const TableMetadata& base, const TableDefinition& definition,
                                      Operation operation) {
  return UpdatePlanner(base, definition, operation).Plan();
}

}  // namespace lochan::iceberg
