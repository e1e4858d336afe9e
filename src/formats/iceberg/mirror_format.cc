// Iceberg as the format of a mirror, which has the field ids of its source, and a name mapping for the files
// that have none. It is of format version 2 until it first needs version 3.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/iceberg/definition.h"
#include "formats/iceberg/format_version.h"
#include "formats/iceberg/iceberg.h"
#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/mirror_table.h"
#include "formats/iceberg/properties.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

using Names = std::vector<FieldNames>;

// Those above are reserved.
constexpr std::int32_t kHighestFieldId = 2147483447;

Names NamesOf(const std::vector<Field>& fields, const Names& known) {
  Names names;
  names.reserve(fields.size());
  for (const Field& field : fields) {
    const auto entry = std::ranges::find(known, field.id, &FieldNames::field);
    const FieldNames own = entry != known.end() ? *entry : FieldNames{field.id, {field.StoredName()}};
    names.push_back({field.id, own.names, NamesOf(field.type.children, own.children)});
  }
  return names;
}

// Adds the entries of dropped fields, which earlier snapshots need. False if an id or a name now means
// another field.
bool KeepEarlier(const Names& earlier, Names& names) {
  for (const FieldNames& old : earlier) {
    const auto is_akin = [&](const FieldNames& entry) {
      return entry.field == old.field ||
             std::ranges::find_first_of(entry.names, old.names) != entry.names.end();
    };
    const auto kin = std::ranges::find_if(names, is_akin);
    if (kin == names.end()) {
      names.push_back(old);
    } else if (kin->field != old.field || kin->names != old.names ||
               !KeepEarlier(old.children, kin->children)) {
      return false;
    }
  }
  return true;
}

// PyIceberg cannot read a file unless each of its columns has an id. These get one that no field will have.
void NameOthers(const std::set<std::string>& columns, Names& names) {
  std::int32_t id = kHighestFieldId;
  for (const std::string& column : columns) {
    const auto has_it = [&](const FieldNames& entry) { return std::ranges::count(entry.names, column) > 0; };
    if (std::ranges::any_of(names, has_it)) continue;
    while (std::ranges::count(names, FieldId{id}, &FieldNames::field) > 0) --id;
    names.push_back({FieldId{id}, {column}});
  }
}

void CountIds(const Names& names, std::map<FieldId, int>& counts) {
  for (const FieldNames& entry : names) {
    ++counts[entry.field];
    CountIds(entry.children, counts);
  }
}

bool RepeatsAnId(const Names& names) {
  std::map<FieldId, int> counts;
  CountIds(names, counts);
  return std::ranges::any_of(counts, [](const auto& count) { return count.second > 1; });
}

// Version 3 lets a date become a timestamp, but few readers can then read the older files.
bool RetypesADate(const std::vector<Field>& before, const Schema& after) {
  return std::ranges::any_of(before, [&](const Field& old) {
    const Field* field = after.FindField(old.id);
    return field != nullptr && (old.type.kind == TypeKind::kDate ? field->type != old.type
                                                                 : RetypesADate(old.type.children, after));
  });
}

// A source that stores no ids numbers its fields by their places, and still writes those numbers into files
// that hold a variant. They would go stale.
void CheckPlacesKept(const Schema& schema, const ColumnMapping& mapping) {
  const auto is_named = [](const Field& column) { return !column.stored_name.empty(); };
  if (mapping.by_id || std::ranges::any_of(schema.columns, is_named) ||
      std::ranges::none_of(schema.columns, HoldsVariant, &Field::type))
    return;
  Schema by_place;
  for (const Field& column : schema.columns) by_place.AddColumn(column);
  if (by_place.columns == schema.columns) return;
  throw Error(
      ErrorCode::kUnsupported,
      {.what = "the field ids in the files of a table with a VARIANT would no longer be those of its columns",
       .next = "add columns at the end, or first set 'delta.columnMapping.mode' = 'name'"});
}

class IcebergMirrors final : public MirrorFormat {
 public:
  IcebergMirrors(const IcebergFormat& format, const Services& services)
      : format_(format), services_(services) {}

  const Format& GetFormat() const override { return format_; }

  std::shared_ptr<Table> Open(const std::string& location) const override {
    const std::shared_ptr<Table> mirror = OpenMirrorTable(format_, location, services_);
    return mirror ? mirror : format_.OpenByPath(location);
  }

  std::shared_ptr<Table> Stage(const std::string& location, const std::string& uuid,
                               const TableDefinition& definition) const override {
    // Not every source has an id that Iceberg's readers would take.
    const bool is_uuid = FromText(uuid, {.kind = TypeKind::kUuid}).has_value();
    return StageMirrorTable(format_, location, is_uuid ? uuid : services_.ids.NewUuid(), definition,
                            services_);
  }

  MirrorSigns SignsOf(const Snapshot& head) const override { return SignsOfMirror(head); }

  // The source may have a partition whose folder has the same name.
  std::vector<std::string> OwnFiles(const std::string& location) const override {
    std::vector<std::string> files;
    services_.store.List(MetadataFolder({}, location), ListDepth::kChildren, [&](const ObjectInfo& file) {
      const std::string_view name = FileName(file.location);
      if (!name.ends_with(".parquet") && !name.starts_with(".hoodie")) files.push_back(file.location);
    });
    return files;
  }

  std::optional<TableDefinition> Reflect(const std::string& location, TableDefinition plain,
                                         const ColumnMapping& mapping, const Snapshot* head,
                                         const FileTraits& files) const override {
    CheckFiles(plain.schema, files);
    CheckPlacesKept(plain.schema, mapping);
    Names names = NamesOf(plain.schema.columns, mapping.names);
    if (head != nullptr && (!KeepEarlier(head->Mapping().names, names) || RepeatsAnId(names)))
      return std::nullopt;
    NameOthers(files.other_columns, names);
    format_.SetNames(plain, names);
    Retype(plain.schema.columns, plain.schema.last_id);
    // Other engines then delete no files. Deletion vectors lie with the rest of the mirror.
    plain.properties[kCleanUpEnabledKey] = "false";
    plain.properties[kDataPathKey] = MetadataFolder({}, location);
    const std::int32_t version = files.has_deletes ? kLatestVersion : VersionFor({}, plain);
    plain.properties[kFormatVersionKey] = std::to_string(version);
    if (head != nullptr) return Following(AsIceberg(*head), std::move(plain), version);
    CreationUpdates({}, location, plain);
    return plain;
  }

  void Release(Properties& properties, bool merges_on_read) const override {
    properties.erase(kCleanUpEnabledKey);
    properties.erase(kDataPathKey);
    if (!merges_on_read) return;
    for (const char* key : {"write.delete.mode", "write.update.mode", "write.merge.mode"})
      properties[key] = "merge-on-read";
  }

 private:
  static void CheckFiles(const Schema& schema, const FileTraits& files) {
    for (const auto& [field, other] : files.other_types) {
      if (!other.is_held) throw NotReadableAs(schema, field, other);
    }
    if (files.defies_mapping.empty()) return;
    throw Error(
        ErrorCode::kUnsupported,
        {.what =
             "a data file lacks some field ids, has other ones than the table, or spells a name otherwise",
         .where = files.defies_mapping,
         .next = fmt::format("first {}", kRewriteFiles)});
  }

  void Retype(std::vector<Field>& fields, FieldId& last_id) const {
    for (Field& field : fields) {
      field.stored_name.clear();
      last_id = std::max(last_id, field.id);
      if (!field.type.IsNested()) field.type = format_.StoredType(field.type);
      Retype(field.type.children, last_id);
    }
  }

  static std::optional<TableDefinition> Following(const IcebergSnapshot& head, TableDefinition after,
                                                  std::int32_t version) {
    const TableDefinition& before = head.Definition();
    // Only a new schema can record the ids that came and went meanwhile.
    if (after.schema.columns == before.schema.columns && after.schema.last_id > before.schema.last_id)
      return std::nullopt;
    after.schema.last_id = std::max(after.schema.last_id, before.schema.last_id);
    after.properties[kFormatVersionKey] = std::to_string(std::max(version, head.Metadata()->format_version));
    // A partition field keeps its name when its column is renamed.
    if (!std::ranges::equal(after.partitioning, before.partitioning, {}, &PartitionField::source,
                            &PartitionField::source))
      return std::nullopt;
    after.partitioning = before.partitioning;
    if (RetypesADate(before.schema.columns, after.schema)) return std::nullopt;
    try {
      DefinitionUpdates(*head.Metadata(), after, Operation::kAlter);
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kInvalid) throw;
      return std::nullopt;
    }
    return after;
  }

  const IcebergFormat& format_;
  Services services_;
};

}  // namespace

std::unique_ptr<MirrorFormat> IcebergFormat::AsMirror() const {
  return std::make_unique<IcebergMirrors>(*this, services_);
}

}  // namespace lochan::iceberg
