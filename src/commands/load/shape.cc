#include "commands/load/shape.h"

#include <algorithm>

#include "commands/load/column_names.h"

namespace lochan::commands::load {
namespace {

// An object with more keys is a dictionary, not a struct.
constexpr std::size_t kMaxStructFields = 500;

}  // namespace

Shape* Shape::FieldNamed(std::string_view field_name) {
  std::string key = ColumnKey(field_name);
  if (const auto found = field_by_key.find(key); found != field_by_key.end()) return &fields[found->second];
  too_wide |= fields.size() == kMaxColumns;
  if (too_wide) return nullptr;
  field_by_key.emplace(key, fields.size());
  std::string own_name = Trim(field_name).empty() ? key : std::string(Trim(field_name));
  std::ranges::replace(own_name, '\0', '_');  // A key of JSON may hold one, and SQL may not.
  return &fields.emplace_back(Shape{.name = std::move(own_name)});
}

const Shape& Shape::Seen(std::string_view field_name) const {
  static const Shape kNothing;
  const auto found = field_by_key.find(ColumnKey(field_name));
  return found == field_by_key.end() ? kNothing : fields[found->second];
}

void Shape::Merge(const Shape& other) {
  scalars.Merge(other.scalars);
  if (other.given_type) given_type = other.given_type;
  objects += other.objects;
  arrays |= other.arrays;
  too_wide |= other.too_wide;
  for (const Shape& field : other.fields) {
    if (Shape* own = FieldNamed(field.name)) own->Merge(field);
  }
  if (other.arrays) {
    element.resize(1);
    element.front().Merge(other.element.front());
  }
}

Type Shape::InferType() const {
  if (given_type) return *given_type;
  if (objects == 0 && !arrays) return scalars.InferType();
  if (!scalars.Empty() || (objects > 0 && arrays)) return {};
  if (arrays) {
    return {.kind = TypeKind::kList, .children = {{.name = "element", .type = element.front().InferType()}}};
  }
  if (fields.empty() || fields.size() > kMaxStructFields) return {};
  Type type = {.kind = TypeKind::kStruct};
  for (const Shape& field : fields) type.children.push_back({.name = field.name, .type = field.InferType()});
  return type;
}

}  // namespace lochan::commands::load
