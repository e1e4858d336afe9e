#include "table/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "lochan/error.h"

namespace lochan {
namespace {

const Field* FindIn(const std::vector<Field>& fields, FieldId id) {
  for (const Field& field : fields) {
    if (field.id == id) return &field;
    if (const Field* inner = FindIn(field.type.children, id)) return inner;
  }
  return nullptr;
}

bool ExtendPath(const std::vector<Field>& fields, FieldId id, std::vector<const Field*>& path) {
  for (const Field& field : fields) {
    path.push_back(&field);
    if (field.id == id || ExtendPath(field.type.children, id, path)) return true;
    path.pop_back();
  }
  return false;
}

void CheckInnerNames(const Field& field) {
  std::set<std::string> seen;
  for (const Field& child : field.type.children) {
    if (field.type.kind == TypeKind::kStruct && !seen.insert(ToLower(child.name)).second) {
      throw Error(ErrorCode::kAlreadyExists,
                  {.what = fmt::format("{} has two fields named {}", DisplayName(field.name),
                                       DisplayName(child.name))});
    }
    CheckInnerNames(child);
  }
}

void AssignIds(Field& field, FieldId& last_id) {
  last_id = FieldId{static_cast<std::int32_t>(last_id) + 1};
  field.id = last_id;
  for (Field& child : field.type.children) AssignIds(child, last_id);
}

std::string StructName(const Type& type) {
  std::vector<std::string> fields;
  fields.reserve(type.children.size());
  for (const Field& field : type.children) {
    fields.push_back(fmt::format("{}: {}{}", DisplayName(field.name), TypeName(field.type),
                                 field.required ? " NOT NULL" : ""));
  }
  return fmt::format("STRUCT<{}>", fmt::join(fields, ", "));
}

std::string Quoted(std::string_view text, char mark) {
  std::string quoted(1, mark);
  for (const char c : text) quoted.append(c == mark ? 2 : 1, c);
  return quoted + mark;
}

std::string SpatialName(std::string_view name, const Type& type) {
  if (type.crs.empty() && type.edges.empty()) return std::string(name);
  return fmt::format("{}({}{})", name, Quoted(type.crs.empty() ? kDefaultCrs : type.crs, '\''),
                     type.edges.empty() ? "" : ", " + Quoted(type.edges, '\''));
}

bool IsPlainWord(std::string_view name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_word_character = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
  };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, is_word_character);
}

}  // namespace

bool Type::operator==(const Type&) const = default;

const Field* Schema::FindColumn(std::string_view name) const {
  // Another engine may have made columns that differ only in case.
  auto found = std::ranges::find(columns, name, &Field::name);
  if (found == columns.end()) {
    found = std::ranges::find_if(columns,
                                 [&](const Field& column) { return EqualsIgnoreCase(column.name, name); });
  }
  return found == columns.end() ? nullptr : &*found;
}

const Field* Schema::FindField(FieldId id) const { return FindIn(columns, id); }

std::vector<const Field*> Schema::PathTo(FieldId id) const {
  std::vector<const Field*> path;
  ExtendPath(columns, id, path);
  return path;
}

std::string Schema::DottedName(FieldId id) const {
  std::vector<std::string_view> names;
  for (const Field* field : PathTo(id)) names.emplace_back(field->name);
  return fmt::format("{}", fmt::join(names, "."));
}

void Schema::AddColumn(Field column) {
  if (const Field* taken = FindColumn(column.name)) {
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("a column named {} already exists", DisplayName(taken->name))});
  }
  CheckInnerNames(column);
  AssignIds(column, last_id);
  columns.push_back(std::move(column));
}

bool HoldsVariant(const Type& type) {
  return type.kind == TypeKind::kVariant || std::ranges::any_of(type.children, HoldsVariant, &Field::type);
}

std::vector<Field> UnderStoredNames(std::vector<Field> fields) {
  for (Field& field : fields) {
    if (!field.stored_name.empty()) field.name = field.stored_name;
    field.type.children = UnderStoredNames(std::move(field.type.children));
  }
  return fields;
}

void ForEachLeaf(const std::vector<Field>& fields, const std::function<void(const Field&)>& visit) {
  for (const Field& field : fields) {
    if (field.type.kind == TypeKind::kStruct) {
      ForEachLeaf(field.type.children, visit);
    } else if (!field.type.IsNested()) {
      visit(field);
    }
  }
}

std::string TypeName(const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean: return "BOOLEAN";
    case TypeKind::kByte: return "TINYINT";
    case TypeKind::kShort: return "SMALLINT";
    case TypeKind::kInt: return "INT";
    case TypeKind::kLong: return "BIGINT";
    case TypeKind::kFloat: return "FLOAT";
    case TypeKind::kDouble: return "DOUBLE";
    case TypeKind::kDecimal: return fmt::format("DECIMAL({},{})", type.precision, type.scale);
    case TypeKind::kDate: return "DATE";
    case TypeKind::kTime: return "TIME";
    case TypeKind::kTimestamp: return "TIMESTAMP_NTZ";
    case TypeKind::kTimestampTz: return "TIMESTAMP_LTZ";
    case TypeKind::kTimestampNs: return "TIMESTAMP_NS";
    case TypeKind::kTimestampTzNs: return "TIMESTAMPTZ_NS";
    case TypeKind::kVariant: return "VARIANT";
    case TypeKind::kGeometry: return SpatialName("GEOMETRY", type);
    case TypeKind::kGeography: return SpatialName("GEOGRAPHY", type);
    case TypeKind::kUnknown: return "VOID";
    case TypeKind::kString: return "STRING";
    case TypeKind::kUuid: return "UUID";
    case TypeKind::kFixed: return fmt::format("FIXED({})", type.length);
    case TypeKind::kBinary: return "BINARY";
    case TypeKind::kStruct: return StructName(type);
    case TypeKind::kList: return fmt::format("ARRAY<{}>", TypeName(type.children.at(0).type));
    case TypeKind::kMap:
      return fmt::format("MAP<{}, {}>", TypeName(type.children.at(0).type),
                         TypeName(type.children.at(1).type));
  }
  throw Error(ErrorCode::kInternal, {.what = "a type has no known kind"});
}

std::string DisplayName(std::string_view name) {
  return IsPlainWord(name) ? std::string(name) : Quoted(name, '`');
}

}  // namespace lochan
