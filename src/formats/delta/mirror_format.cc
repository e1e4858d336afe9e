// A mirror asks as little of its readers as it can. It has no column mapping while the columns' names are
// those in all files, and gets deletion vectors and type widening only when it first needs them.
#include "formats/delta/mirror_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/amounts.h"
#include "base/text.h"
#include "formats/delta/column_mapping.h"
#include "formats/delta/delta.h"
#include "formats/delta/delta_table.h"
#include "formats/delta/evolution.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "formats/delta/type_names.h"

namespace lochan::delta {
namespace {

// With no column mapping: the source's id of each field, parents first. It shows a name that has changed
// hands.
constexpr const char* kSourceIdsKey = "mirror.field-ids";

Error Unsupported(std::string what, std::string where, std::string next) {
  return {ErrorCode::kUnsupported,
          {.what = std::move(what), .where = std::move(where), .next = std::move(next)}};
}

void ForEachField(std::vector<Field>& fields, const std::function<void(Field&)>& visit) {
  for (Field& field : fields) {
    visit(field);
    ForEachField(field.type.children, visit);
  }
}

bool HasType(const Type& type) {
  const TypeKind kind = type.kind;
  return kind != TypeKind::kTime && kind != TypeKind::kUuid && kind != TypeKind::kFixed &&
         !type.HasNanoseconds() && !type.IsSpatial();
}

void CheckFields(Schema& schema) {
  ForEachField(schema.columns, [&](const Field& field) {
    if (!HasType(field.type)) {
      throw Unsupported(fmt::format("Delta has no type {}, which {} has", TypeName(field.type),
                                    schema.DottedName(field.id)),
                        "", "use a column of another type, such as STRING");
    }
    if (field.initial_default) {
      throw Unsupported(
          fmt::format("Delta would show NULL, not the default, for {} in rows older than that column",
                      schema.DottedName(field.id)),
          "", "add the column with no DEFAULT, and fill it with UPDATE");
    }
  });
}

// Returns whether readers must widen some file's values.
bool CheckStoredTypes(const Schema& schema, const FileTraits& files) {
  bool widens = false;
  for (const auto& [field, other] : files.other_types) {
    const bool is_widening = IsWidening(other.stored, schema.FindField(field)->type);
    if (!is_widening && !other.is_held) throw NotReadableAs(schema, field, other);
    widens |= is_widening;
  }
  return widens;
}

// Gives the source's fields the ids that they have in a mirror with no column mapping.
class Renumbering {
 public:
  explicit Renumbering(const TableDefinition* before) {
    if (before == nullptr) return;
    last_id_ = fmt::underlying(before->schema.last_id);
    const std::string list = PropertyWord(AsConfiguration(before->properties), kSourceIdsKey);
    for (const std::string& digits : SplitAt(list, ','))
      source_ids_.push_back(ParseInteger(digits).value_or(-1));
  }

  // False if one of `known`, which are the mirror's columns, has been dropped or renamed.
  bool Apply(TableDefinition& definition, const std::vector<Field>& known) {
    if (!Renumber(definition.schema.columns, known)) return false;
    definition.schema.last_id = FieldId{last_id_};
    definition.properties[kSourceIdsKey] = list_;
    for (PartitionField& field : definition.partitioning)
      field.source = definition.schema.FindColumn(field.name)->id;
    return true;
  }

 private:
  bool Renumber(std::vector<Field>& fields, const std::vector<Field>& known) {
    std::size_t kept = 0;
    for (Field& field : fields) {
      const auto old = std::ranges::find(known, field.name, &Field::name);
      const bool is_new = old == known.end();
      if (!is_new && SourceIdOf(*old) != fmt::underlying(field.id)) return false;
      list_ += fmt::format("{}{}", list_.empty() ? "" : ",", fmt::underlying(field.id));
      field.id = is_new ? FieldId{++last_id_} : old->id;
      kept += is_new ? 0 : 1;
      if (!Renumber(field.type.children, is_new ? std::vector<Field>() : old->type.children)) return false;
    }
    return kept == known.size();
  }

  // Such a table numbers its fields from 1, parents first.
  std::int64_t SourceIdOf(const Field& field) const {
    const auto place = static_cast<std::size_t>(field.id) - 1;
    return place < source_ids_.size() ? source_ids_[place] : -1;
  }

  std::int32_t last_id_ = 0;
  std::vector<std::int64_t> source_ids_;
  std::string list_;
};

// No file has these names, since Spark would filter on a column of that name whatever its id.
void NameAfterIds(Type& type) {
  for (Field& field : type.children) {
    if (type.kind == TypeKind::kStruct) field.stored_name = fmt::format("col-{}", fmt::underlying(field.id));
    NameAfterIds(field.type);
  }
}

void MapById(TableDefinition& definition) {
  if (!IsStoredId(definition.schema.last_id)) {
    throw Unsupported("the table's field ids are too high for Delta's column mapping", "",
                      "copy the rows with CREATE TABLE ... AS SELECT");
  }
  Type row{.kind = TypeKind::kStruct, .children = std::move(definition.schema.columns)};
  NameAfterIds(row);
  definition.schema.columns = std::move(row.children);
  NumberParts(definition.schema.columns, [](FieldId) { return false; });
  definition.properties[kMappingKey] = "id";
}

bool Evolves(const TableDefinition& before, const TableDefinition& after) {
  try {
    CheckEvolution(before, after);
    return true;
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kUnsupported) throw;
    return false;
  }
}

std::optional<TableDefinition> Following(const TableDefinition& before, TableDefinition after,
                                         const FileTraits& files, bool needs_ids) {
  const TextMap configuration = AsConfiguration(before.properties);
  if (ReadMappingMode(configuration) == MappingMode::kId) {
    if (!files.defies_ids.empty()) return std::nullopt;
    after.schema.last_id = std::max(after.schema.last_id, before.schema.last_id);
    MapById(after);
  } else if (needs_ids || !Renumbering(&before).Apply(after, before.schema.columns)) {
    return std::nullopt;
  }
  for (const char* key : {kVectorsKey, kWideningKey}) {
    if (IsOn(configuration, key)) after.properties[key] = "true";
  }
  if (Evolves(before, after)) return after;
  after.properties[kWideningKey] = "true";
  return Evolves(before, after) ? std::optional(std::move(after)) : std::nullopt;
}

class DeltaMirrors final : public MirrorFormat {
 public:
  DeltaMirrors(const DeltaFormat& format, const Services& services) : format_(format), services_(services) {}

  const Format& GetFormat() const override { return format_; }

  std::shared_ptr<Table> Open(const std::string& location) const override {
    return format_.OpenByPath(location);
  }

  std::shared_ptr<Table> Stage(const std::string& location, const std::string& uuid,
                               const TableDefinition& definition) const override {
    return std::make_shared<DeltaTable>(format_, services_, uuid,
                                        std::make_shared<DeltaSnapshot>(location, definition));
  }

  MirrorSigns SignsOf(const Snapshot& head) const override {
    const LogState& state = AsDelta(head).State();
    if (head.WriterSequence(kMirrorHeadId) == state.Version()) return {};
    return {.foreign_commit = CommitLocation(state.TableLocation(), state.Version())};
  }

  std::vector<std::string> OwnFiles(const std::string& location) const override {
    std::vector<std::string> files;
    const auto add = [&](const ObjectInfo& file) { files.push_back(file.location); };
    services_.store.ListAll(LogFolder(location), add);
    services_.store.ListStartingWith(location, "deletion_vector_", add);
    return files;
  }

  std::optional<TableDefinition> Reflect(const std::string& /*location*/, TableDefinition plain,
                                         const ColumnMapping& /*mapping*/, const Snapshot* head,
                                         const FileTraits& files) const override {
    CheckFields(plain.schema);
    if (CheckStoredTypes(plain.schema, files)) plain.properties[kWideningKey] = "true";
    if (files.has_deletes) plain.properties[kVectorsKey] = "true";
    if (plain.partitioning.size() == plain.schema.columns.size()) plain.partitioning.pop_back();
    bool needs_ids = !files.defies_names.empty();
    ForEachField(plain.schema.columns, [&](Field& field) {
      field.stored_name.clear();
      needs_ids |= !IsPlainName(field.name);
    });
    if (head != nullptr) return Following(head->Definition(), std::move(plain), files, needs_ids);

    if (!needs_ids) {
      Renumbering(nullptr).Apply(plain, {});
    } else if (files.defies_ids.empty()) {
      MapById(plain);
    } else {
      throw Unsupported("Delta could find the columns only by their field ids, and a data file lacks those",
                        files.defies_ids, fmt::format("first {}", kRewriteFiles));
    }
    return plain;
  }

  void CheckPartitionValue(const Field& column, const Value& value) const override {
    const TableDefinition alone{.schema = Schema{.columns = {column}},
                                .partitioning = {PartitionField{.source = column.id}}};
    PartitionColumns(alone).Serialize({value});
  }

  void Release(Properties& properties, bool merges_on_read) const override {
    properties.erase(kSourceIdsKey);
    if (merges_on_read) properties[kVectorsKey] = "true";
  }

 private:
  const DeltaFormat& format_;
  Services services_;
};

}  // namespace

std::unique_ptr<MirrorFormat> DeltaFormat::AsMirror() const {
  return std::make_unique<DeltaMirrors>(*this, services_);
}

}  // namespace lochan::delta
