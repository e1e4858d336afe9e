#include "formats/iceberg/definition.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "formats/iceberg/column_properties.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/evolution.h"
#include "formats/iceberg/format_version.h"
#include "formats/iceberg/name_mapping.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/schema_json.h"
#include "table/mirror.h"

namespace lochan::iceberg {
namespace {

constexpr const char* kEncryptionKey = "encryption.key-id";

template <typename Info>
std::int32_t NextId(const std::vector<Info>& infos) {
  return infos.empty() ? 0 : std::ranges::max(infos, {}, &Info::id).id + 1;
}

class UpdatePlanner {
 public:
  UpdatePlanner(const TableMetadata& base, const TableDefinition& definition, Operation operation)
      : base_(base), definition_(definition), operation_(operation) {}

  std::vector<Update> Plan() && {
    Properties before = base_.properties;
    before[kFormatVersionKey] = std::to_string(base_.format_version);
    CheckProperties(definition_.properties, before);
    CheckNamedColumns(definition_.properties, before, definition_.schema);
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
    // What we added would lie there in the clear.
    if (base_.properties.contains(kEncryptionKey) || definition_.properties.contains(kEncryptionKey))
      throw Unsupported(fmt::format("encrypted Iceberg tables ('{}')", kEncryptionKey));
    CheckEvolution(base_, definition_, version);
    if (version > base_.format_version) updates_.emplace_back(UpgradeFormatVersion{version});
  }

  // After RESTORE has brought back the columns of a table that was replaced, some may be gone.
  bool Has(FieldId id) const { return definition_.schema.FindField(id) != nullptr; }

  void PlanSchema() {
    SchemaInfo schema{.id = NextId(base_.schemas),
                      .columns = definition_.schema.columns,
                      .identifier_fields = definition_.identifier_fields};
    std::erase_if(schema.identifier_fields, [&](FieldId id) { return !Has(id); });
    const auto is_same = [&](const SchemaInfo& other) {
      return other.columns == schema.columns && other.identifier_fields == schema.identifier_fields;
    };
    const SchemaInfo* current = FindById(base_.schemas, base_.current_schema_id);
    if (current != nullptr && is_same(*current)) return;
    schema = MakeSchema(schema.id, schema.columns, operation_ == Operation::kReplace ? nullptr : current,
                        schema.identifier_fields);
    if (current != nullptr && is_same(*current)) return;
    if (current != nullptr) old_columns_ = &current->columns;
    // Of several earlier schemas that fit, the last says most about the columns.
    const auto known = std::ranges::find_if(std::views::reverse(base_.schemas), is_same);
    const std::int32_t id = known != base_.schemas.rend() ? known->id : schema.id;
    if (known == base_.schemas.rend()) {
      updates_.emplace_back(
          AddSchema{std::move(schema), static_cast<std::int32_t>(definition_.schema.last_id)});
    }
    updates_.emplace_back(SetCurrentSchema{id});
  }

  // The spec has a writer reuse an equal spec or sort order.
  void PlanSpec() {
    const SpecInfo* current = FindById(base_.specs, base_.default_spec_id);
    if (current != nullptr && current->fields == definition_.partitioning) return;
    SpecInfo spec = NextSpec(base_, definition_, NextId(base_.specs));
    const auto known = std::ranges::find(base_.specs, spec.fields, &SpecInfo::fields);
    const std::int32_t id = known == base_.specs.end() ? spec.id : known->id;
    if (known == base_.specs.end()) updates_.emplace_back(AddSpec{std::move(spec)});
    updates_.emplace_back(SetDefaultSpec{id});
  }

  void PlanSortOrder() {
    SortOrder fields = definition_.sort_order;
    // Other engines cannot open a table whose sort order names a column that it lacks.
    if (!std::ranges::all_of(fields, [&](const SortField& field) { return Has(field.source); }))
      fields.clear();
    const SortOrderInfo* current = FindById(base_.sort_orders, base_.default_sort_order_id);
    if (current != nullptr && current->fields == fields) return;
    const auto known = std::ranges::find(base_.sort_orders, fields, &SortOrderInfo::fields);
    const std::int32_t next = fields.empty() ? kUnsortedOrderId : std::max(NextId(base_.sort_orders), 1);
    if (known == base_.sort_orders.end()) updates_.emplace_back(AddSortOrder{MakeSortOrder(next, fields)});
    updates_.emplace_back(SetDefaultSortOrder{known == base_.sort_orders.end() ? next : known->id});
  }

  void PlanProperties() {
    Properties wanted = StoredProperties(definition_);
    if (old_columns_ != nullptr && operation_ != Operation::kReplace)
      wanted = FollowColumns(wanted, *old_columns_, definition_.schema.columns);
    const auto old_mapping = base_.properties.find(kNameMappingKey);
    // Earlier snapshots may have files that cannot be read without it.
    if (operation_ == Operation::kReplace && old_mapping != base_.properties.end())
      wanted.insert(*old_mapping);
    // A mirror's follows its source's files, whose names no rename changes.
    if (const std::string_view mapping = ValueOf(wanted, kNameMappingKey);
        old_columns_ != nullptr && !mapping.empty() && !IsMirror(wanted)) {
      wanted[kNameMappingKey] = EvolveNameMapping(mapping, *old_columns_, definition_.schema.columns);
    }

    RemoveProperties remove;
    for (const auto& [key, value] : base_.properties) {
      const auto kept = wanted.find(key);
      if (kept == wanted.end()) {
        if (!IsOurs(key) || key == kClusteringKey) remove.removals.push_back(key);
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
  const std::vector<Field>* old_columns_ = nullptr;  // If the schema changes.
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
