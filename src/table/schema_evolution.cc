#include "table/schema_evolution.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "lochan/error.h"
#include "table/defaults.h"

namespace lochan {
namespace {

// Another engine may have made names that differ only in case.
template <typename Fields>
auto FindNamed(Fields& fields, std::string_view name) {
  const auto exact = std::ranges::find(fields, name, &Field::name);
  if (exact != fields.end()) return exact;
  return std::ranges::find_if(fields, [&](const Field& field) { return EqualsIgnoreCase(field.name, name); });
}

const Field* FindBelow(const std::vector<Field>& fields, FieldPath path) {
  const auto field = FindNamed(fields, path.front());
  if (field == fields.end()) return nullptr;
  if (path.size() == 1) return &*field;
  for (const Type* type = &field->type; type->IsNested(); type = &type->children.back().type) {
    const Field* found = FindBelow(type->children, path.subspan(1));
    if (found != nullptr || type->kind == TypeKind::kStruct) return found;
  }
  return nullptr;
}

Error Cannot(std::string_view action, const Schema& schema, FieldId id, std::string_view reason,
             std::string next = {}) {
  return {ErrorCode::kInvalid,
          {.what = fmt::format("cannot {} {}: {}", action, schema.DottedName(id), reason),
           .next = std::move(next)}};
}

// The columns, or the fields of the struct that holds `id`.
std::vector<Field>& SiblingsOf(Schema& schema, FieldId id, std::string_view action) {
  const std::vector<const Field*> path = schema.PathTo(id);
  if (path.size() == 1) return schema.columns;
  Type& parent = EditField(schema, path[path.size() - 2]->id).type;
  if (parent.kind != TypeKind::kStruct) throw Cannot(action, schema, id, "it is a part of an array or map");
  return parent.children;
}

void CheckNotNeeded(const TableDefinition& definition, FieldId id) {
  const Schema& schema = definition.schema;
  const auto is_within = [&](FieldId used) {
    return std::ranges::count(schema.PathTo(used), id, &Field::id) > 0;
  };
  for (const PartitionField& field : definition.partitioning) {
    if (field.transform.kind == TransformKind::kVoid || !is_within(field.source)) continue;
    const std::string term = PartitionFieldSql(field, schema);
    throw Cannot(
        "drop", schema, id, "the table is partitioned by " + term,
        fmt::format("in Iceberg, first run ALTER TABLE ... DROP PARTITION FIELD {}; else rewrite the table",
                    term));
  }
  if (std::ranges::any_of(definition.sort_order, is_within, &SortField::source)) {
    throw Cannot("drop", schema, id, "the table's sort order uses it",
                 "first run ALTER TABLE ... WRITE ORDERED BY other columns, or WRITE UNORDERED");
  }
  if (std::ranges::any_of(definition.clustering, is_within)) {
    throw Cannot("drop", schema, id, "the table is clustered by it",
                 "first run ALTER TABLE ... CLUSTER BY other columns, or CLUSTER BY NONE");
  }
  if (std::ranges::any_of(definition.identifier_fields, is_within)) {
    throw Cannot("drop", schema, id, "it is an identifier field",
                 "first run ALTER TABLE ... DROP IDENTIFIER FIELDS");
  }
}

void CheckHasValue(const Field& added) {
  if (!added.required || added.initial_default) return;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("the new column {} cannot be NOT NULL: old rows have no value for it",
                                   DisplayName(added.name)),
               .next = "leave out NOT NULL or, in Iceberg, give it a DEFAULT"});
}

// `field` with new ids. Throws if one of `siblings` has its name.
Field Numbered(Field field, const std::vector<Field>& siblings, FieldId& last_id) {
  Schema level{.columns = siblings, .last_id = last_id};
  level.AddColumn(std::move(field));
  last_id = level.last_id;
  return std::move(level.columns.back());
}

class Reshaper {
 public:
  explicit Reshaper(TableDefinition& definition) : before_(definition), last_id_(definition.schema.last_id) {}

  Type Reshape(const Field& old, Type type) const {
    if (!type.IsNested()) return type;
    if (type.kind != old.type.kind) {
      std::vector<Field> parts;
      parts.reserve(type.children.size());
      for (Field& part : type.children) parts.push_back(Numbered(std::move(part), parts, last_id_));
      type.children = std::move(parts);
      return type;
    }
    type.children = Reshape(old.type.children, type.children);
    // Whether a plain key may widen is for the format to say.
    const Field& key = old.type.children.front();
    if (type.kind == TypeKind::kMap && key.type.IsNested() && type.children.front() != key)
      throw Cannot("change", before_.schema, key.id, "it is a map's key");
    return type;
  }

  std::vector<Field> Reshape(const std::vector<Field>& old, const std::vector<Field>& wanted) const {
    std::vector<Field> fields;
    for (const Field& field : wanted) {
      const auto kept = FindNamed(old, field.name);
      if (kept == old.end() || FindNamed(fields, field.name) != fields.end()) {
        CheckHasValue(field);
        fields.push_back(Numbered(field, fields, last_id_));
        continue;
      }
      Field& changed = fields.emplace_back(*kept);
      changed.type = Reshape(*kept, field.type);
      changed.required |= field.required;
      if (!field.comment.empty()) changed.comment = field.comment;
      if (field.write_default) changed.write_default = field.write_default;
    }
    for (const Field& field : old) {
      if (std::ranges::count(fields, field.id, &Field::id) == 0) CheckNotNeeded(before_, field.id);
    }
    return fields;
  }

  const Schema& Before() const { return before_.schema; }

 private:
  const TableDefinition before_;
  FieldId& last_id_;
};

bool TakeIds(const std::vector<Field>& old, std::vector<Field>& fields) {
  if (old.size() != fields.size()) return false;
  auto before = old.begin();
  for (Field& field : fields) {
    if (field.name != before->name || (field.required && !before->required)) return false;
    if (field.type.IsNested() ? field.type.kind != before->type.kind : field.type != before->type)
      return false;
    if (!TakeIds(before->type.children, field.type.children)) return false;
    field.id = before->id;
    field.initial_default = before->initial_default;
    ++before;
  }
  return true;
}

}  // namespace

const Field* FindFieldAt(const Schema& schema, FieldPath path) { return FindBelow(schema.columns, path); }

const Field& FieldAt(const Schema& schema, FieldPath path) {
  if (const Field* field = FindFieldAt(schema, path)) return *field;
  throw Error(ErrorCode::kNotFound, {.what = fmt::format("there is no column {}", fmt::join(path, "."))});
}

Field& EditField(Schema& schema, FieldId id) {
  Field* field = nullptr;
  for (const Field* step : schema.PathTo(id)) {
    if (field != nullptr && field->type.kind == TypeKind::kMap && step == &field->type.children.front())
      throw Cannot("change", schema, id, "it is a map's key, or a part of one");
    field =
        &*std::ranges::find(field == nullptr ? schema.columns : field->type.children, step->id, &Field::id);
  }
  if (field == nullptr) throw Error(ErrorCode::kInternal, {.what = "a field to change is not in the schema"});
  return *field;
}

FieldId AddField(Schema& schema, FieldPath parent, Field field) {
  CheckHasValue(field);
  std::vector<Field>* siblings = &schema.columns;
  if (!parent.empty()) {
    Field& named = EditField(schema, FieldAt(schema, parent).id);
    Type* type = &named.type;
    while (type->IsNested() && type->kind != TypeKind::kStruct) type = &type->children.back().type;
    if (type->kind != TypeKind::kStruct) {
      throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} is {}, and only a struct takes new fields",
                                                            DisplayName(named.name), TypeName(named.type))});
    }
    siblings = &type->children;
  }
  const Schema before = schema;
  const FieldId id = siblings->emplace_back(Numbered(std::move(field), *siblings, schema.last_id)).id;
  RefitDefaults(before, schema);
  return id;
}

void DropField(TableDefinition& definition, FieldId id) {
  CheckNotNeeded(definition, id);
  const Schema before = definition.schema;
  std::vector<Field>& siblings = SiblingsOf(definition.schema, id, "drop");
  if (siblings.size() == 1) {
    throw Cannot("drop", before, id, "a table or struct needs at least one column", "add another one first");
  }
  std::erase_if(siblings, [&](const Field& field) { return field.id == id; });
  RefitDefaults(before, definition.schema);
}

void RenameField(Schema& schema, FieldId id, const std::string& name) {
  for (const Field& sibling : SiblingsOf(schema, id, "rename")) {
    if (sibling.id == id || !EqualsIgnoreCase(sibling.name, name)) continue;
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("a column named {} already exists", DisplayName(sibling.name))});
  }
  EditField(schema, id).name = name;
}

void MoveField(Schema& schema, FieldId id, const std::string& after) {
  const Schema before = schema;
  std::vector<Field>& siblings = SiblingsOf(schema, id, "move");
  auto place = siblings.begin();
  if (!after.empty()) {
    place = FindNamed(siblings, after);
    if (place == siblings.end() || place->id == id)
      throw Cannot("move", schema, id,
                   fmt::format("no other column beside it is named {}", DisplayName(after)));
    ++place;
  }
  const auto field = std::ranges::find(siblings, id, &Field::id);
  field < place ? std::rotate(field, field + 1, place) : std::rotate(place, field, field + 1);
  RefitDefaults(before, schema);
}

void ChangeType(TableDefinition& definition, FieldId id, const Type& type) {
  const std::vector<const Field*> path = definition.schema.PathTo(id);
  if (const Field* parent = path.size() > 1 ? path[path.size() - 2] : nullptr;
      parent != nullptr && parent->type.kind == TypeKind::kMap && parent->type.children.front().id == id) {
    Type map = parent->type;
    map.children.front().type = type;
    return ChangeType(definition, parent->id, map);
  }
  const Reshaper reshaper(definition);
  Field& field = EditField(definition.schema, id);
  field.type = reshaper.Reshape(field, type);
  RefitDefaults(reshaper.Before(), definition.schema);
}

void ReplaceColumns(TableDefinition& definition, const std::vector<Field>& columns) {
  const Reshaper reshaper(definition);
  definition.schema.columns = reshaper.Reshape(definition.schema.columns, columns);
  RefitDefaults(reshaper.Before(), definition.schema);
}

bool KeepsEveryName(const Schema& past, const Schema& present) {
  return std::ranges::all_of(past.columns, [&](const Field& old) {
    const Field* now = present.FindColumn(old.name);
    return now != nullptr && now->id == old.id && now->StoredName() == old.StoredName() &&
           now->type == old.type;
  });
}

bool SharesColumns(const Schema& past, const Schema& present) {
  return std::ranges::any_of(past.columns, [&](const Field& column) { return present.FindField(column.id); });
}

std::optional<Schema> WithIdsOf(const Schema& old, Schema replacement) {
  if (!TakeIds(old.columns, replacement.columns)) return std::nullopt;
  replacement.last_id = old.last_id;
  return replacement;
}

}  // namespace lochan
