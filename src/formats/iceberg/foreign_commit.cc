#include "formats/iceberg/foreign_commit.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/overloaded.h"
#include "base/text.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/format_version.h"
#include "formats/iceberg/rest_json.h"

namespace lochan::iceberg {
namespace {

Error Invalid(std::string what) { return {ErrorCode::kInvalid, {.what = std::move(what)}}; }

std::string Describe(const Requirement& requirement, const TableMetadata& base) {
  const auto changed = [](std::string_view thing, std::int64_t expected, std::int64_t found) {
    return fmt::format("{} changed: expected id {} != {}", thing, expected, found);
  };
  const auto of_ref = [&](const AssertRefSnapshotId& r) {
    if (!base.refs.contains(r.ref))
      return fmt::format("branch or tag {} is missing, expected {}", r.ref, r.snapshot_id.value_or(0));
    const SnapshotRef& ref = base.refs.at(r.ref);
    if (!r.snapshot_id) return fmt::format("{} {} was created concurrently", ref.type, r.ref);
    return changed(fmt::format("{} {} has", ref.type, r.ref), *r.snapshot_id, ref.snapshot_id);
  };
  return std::visit(Overloaded{
                        of_ref,
                        [&](const AssertTableUuid& r) {
                          return fmt::format("UUID does not match: expected {} != {}", base.uuid, r.uuid);
                        },
                        [&](const AssertLastAssignedFieldId& r) {
                          return changed("last assigned field id", r.id, base.last_column_id);
                        },
                        [&](const AssertCurrentSchemaId& r) {
                          return changed("current schema", r.id, base.current_schema_id);
                        },
                        [&](const AssertLastAssignedPartitionId& r) {
                          return changed("last assigned partition id", r.id, base.last_partition_id);
                        },
                        [&](const AssertDefaultSpecId& r) {
                          return changed("default partition spec", r.id, base.default_spec_id);
                        },
                        [&](const AssertDefaultSortOrderId& r) {
                          return changed("default sort order", r.id, base.default_sort_order_id);
                        },
                        [](const auto&) { return std::string("table already exists"); },
                    },
                    requirement);
}

bool IsAlike(const SchemaInfo& a, const SchemaInfo& b) {
  return a.columns == b.columns && a.identifier_fields == b.identifier_fields;
}
bool IsAlike(const SpecInfo& a, const SpecInfo& b) { return a.fields == b.fields; }
bool IsAlike(const SortOrderInfo& a, const SortOrderInfo& b) { return a.fields == b.fields; }

// A table's schemas, specs or sort orders. A client's id stands if it is free, since its files may bear it.
template <typename Info>
class Numbering {
 public:
  Numbering(std::vector<Info> known, const char* key) : known_(std::move(known)), key_(key) {}

  // Returns false if the table has its like already.
  bool Add(Info& info) {
    const std::int32_t given = info.id;
    const Info* holder = FindById(known_, given);
    if (given < 0 || holder != nullptr) {
      const auto alike =
          std::ranges::find_if(known_, [&](const Info& other) { return IsAlike(other, info); });
      if (alike != known_.end()) {
        ids_[given] = ids_[kLastAdded] = holder != nullptr && IsAlike(*holder, info) ? given : alike->id;
        return false;
      }
      const std::int32_t highest = known_.empty() ? -1 : std::ranges::max(known_, {}, &Info::id).id;
      if (highest == INT32_MAX) throw Invalid(fmt::format("the table has run out of {}s", key_));
      info.id = highest + 1;
    }
    info.json = WithNumber(info.json, key_, info.id);
    ids_[given] = ids_[kLastAdded] = info.id;
    known_.push_back(info);
    return true;
  }

  std::int32_t Meant(std::int32_t given) const { return ids_.contains(given) ? ids_.at(given) : given; }

 private:
  std::vector<Info> known_;
  const char* key_;
  std::map<std::int32_t, std::int32_t> ids_;
};

// Each call adjusts an update, and returns whether it is still needed.
class Settler {
 public:
  explicit Settler(const TableMetadata& base, bool is_new)
      : base_(base),
        is_new_(is_new),
        schemas_(base.schemas, "schema-id"),
        specs_(base.specs, "spec-id"),
        orders_(base.sort_orders, "order-id") {}

  bool operator()(const AssignUuid& update) {
    if (!base_.uuid.empty() && update.uuid != base_.uuid) throw Invalid("a table's UUID cannot change");
    return true;
  }

  bool operator()(const UpgradeFormatVersion& update) {
    if (update.version < 1 || update.version > kLatestVersion)
      throw Unsupported(fmt::format("Iceberg format version {}", update.version));
    if (!is_new_ && update.version < base_.format_version)
      throw Invalid(fmt::format("cannot downgrade a v{} table to v{}", base_.format_version, update.version));
    return true;
  }

  bool operator()(AddSchema& update) {
    RaiseToHighestId(update.schema.columns, update.last_column_id);
    return schemas_.Add(update.schema);
  }
  bool operator()(AddSpec& update) { return specs_.Add(update.spec); }
  bool operator()(AddSortOrder& update) { return orders_.Add(update.order); }
  bool operator()(SetCurrentSchema& update) { return Follow(schemas_, update.id); }
  bool operator()(SetDefaultSpec& update) { return Follow(specs_, update.id); }
  bool operator()(SetDefaultSortOrder& update) { return Follow(orders_, update.id); }

  bool operator()(AddSnapshot& update) {
    const std::optional<std::int32_t> given = update.snapshot->schema_id;
    if (update.snapshot->added_rows < 0 ||
        update.snapshot->first_row_id.value_or(0) > INT64_MAX - update.snapshot->added_rows)
      throw Invalid("the snapshot's row ids pass the range of 64 bits");
    if (!given || schemas_.Meant(*given) == *given) return true;
    SnapshotInfo snapshot = *update.snapshot;
    snapshot.schema_id = schemas_.Meant(*given);
    snapshot.json = WithNumber(snapshot.json, "schema-id", *snapshot.schema_id);
    update.snapshot = std::make_shared<const SnapshotInfo>(std::move(snapshot));
    return true;
  }

  bool operator()(const SetSnapshotRef& update) {
    if (!update.ref.IsBranch() && (update.name == kMainBranch || update.ref.type != kTagType))
      throw Invalid(fmt::format("'{}' cannot be a ref of the type '{}'", update.name, update.ref.type));
    return true;
  }

  template <typename Other>
  bool operator()(const Other& /*update*/) {
    return true;
  }

 private:
  template <typename Info>
  static bool Follow(const Numbering<Info>& numbering, std::int32_t& id) {
    id = numbering.Meant(id);
    return true;
  }

  const TableMetadata& base_;
  const bool is_new_;
  Numbering<SchemaInfo> schemas_;
  Numbering<SpecInfo> specs_;
  Numbering<SortOrderInfo> orders_;
};

}  // namespace

std::optional<std::string> FailedRequirement(const TableMetadata* base, const TableCommit& commit) {
  for (const Requirement& requirement : commit.requirements) {
    if (Holds(requirement, base)) continue;
    return "Requirement failed: " + (base != nullptr ? Describe(requirement, *base) : "table does not exist");
  }
  return std::nullopt;
}

TableCommit Settled(const TableMetadata* base, const TableCommit& commit) {
  const TableMetadata none;
  Settler settler(base != nullptr ? *base : none, base == nullptr);
  TableCommit settled{
      .requirements = {base != nullptr ? Requirement(AssertMetadataFile{base->file}) : AssertCreate{}},
      .is_foreign = true};
  for (Update update : commit.updates) {
    if (std::visit(settler, update)) settled.updates.push_back(std::move(update));
  }
  return settled;
}

void CheckSound(const TableMetadata& metadata) {
  const SchemaInfo* current = FindById(metadata.schemas, metadata.current_schema_id);
  const SpecInfo* spec = FindById(metadata.specs, metadata.default_spec_id);
  if (current == nullptr || spec == nullptr || metadata.location.empty() ||
      (metadata.uuid.empty() && metadata.format_version > 1))
    throw Invalid("a table needs a UUID, a location, a schema and a partition spec");
  const TableDefinition definition{.schema = Schema{.columns = current->columns}};
  if (const Field* need = FindNeedForVersion3(current->columns);
      need != nullptr && metadata.format_version < 3) {
    const bool has_default = need->initial_default || need->write_default;
    throw Invalid(fmt::format("the column {}: {} is not supported until v3", need->name,
                              has_default ? "a default" : ToLower(TypeName(need->type))));
  }
  for (const PartitionField& field : spec->fields) {
    if (field.transform.kind != TransformKind::kVoid && definition.schema.FindField(field.source) == nullptr)
      throw Invalid(fmt::format("the schema lacks the source of the partition field {}", field.name));
  }
}

bool HasLanded(const TableMetadata& base, const TableCommit& commit) {
  bool adds_any = false;
  for (const Update& update : commit.updates) {
    const auto* add = std::get_if<AddSnapshot>(&update);
    if (add != nullptr && base.FindSnapshot(add->snapshot->id) == nullptr) return false;
    adds_any |= add != nullptr;
  }
  return adds_any;
}

}  // namespace lochan::iceberg
