#include "engine/duck/defaults.h"

#include <algorithm>
#include <span>
#include <utility>

#include "engine/duck/types.h"
#include "table/defaults.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

duckdb::Value ToDuckCell(const Cell& cell, const Type& type) {
  if (!cell.items) return ToDuckValue(cell.value, type);
  const std::vector<Field>& parts = type.children;
  duckdb::vector<duckdb::Value> keys;
  duckdb::vector<duckdb::Value> values;
  for (const Cell& item : *cell.items) {
    if (type.kind == TypeKind::kMap) {
      keys.push_back(ToDuckCell(item.items.value()[0], parts[0].type));
      values.push_back(ToDuckCell(item.items.value()[1], parts[1].type));
    } else {
      values.push_back(ToDuckCell(item, parts.at(type.kind == TypeKind::kList ? 0 : values.size()).type));
    }
  }
  if (type.kind == TypeKind::kStruct) return duckdb::Value::STRUCT(ToDuckType(type), std::move(values));
  if (type.kind == TypeKind::kList) return duckdb::Value::LIST(ToDuckType(parts[0].type), std::move(values));
  return duckdb::Value::MAP(ToDuckType(parts[0].type), ToDuckType(parts[1].type), std::move(keys),
                            std::move(values));
}

void FillField(const LogicalType& given, duckdb::Vector& stored, duckdb::idx_t count,
               std::span<const std::size_t> places, const duckdb::Value& value) {
  // A type with an alias, such as VARIANT, is one value, although it is held as a struct.
  if (places.empty() || !given.IsNested() || given.HasAlias()) return;
  stored.Flatten(count);
  if (given.id() != LogicalTypeId::STRUCT) {
    // A map is a list of structs, where a list's element is the list's one part.
    FillField(duckdb::ListType::GetChildType(given), duckdb::ListVector::GetEntry(stored),
              duckdb::ListVector::GetListSize(stored),
              places.subspan(given.id() == LogicalTypeId::MAP ? 0 : 1), value);
    return;
  }
  duckdb::Vector& field = *duckdb::StructVector::GetEntries(stored).at(places[0]);
  const std::string& name = duckdb::StructType::GetChildName(stored.GetType(), places[0]);
  const auto& fields = duckdb::StructType::GetChildTypes(given);
  const auto source = duckdb::StructType::IsUnnamed(given)
                          ? fields.begin() + static_cast<std::ptrdiff_t>(places[0])
                          : std::ranges::find_if(fields, [&](const auto& f) {
                              return duckdb::StringUtil::CIEquals(f.first, name);
                            });
  if (source != fields.end()) return FillField(source->second, field, count, places.subspan(1), value);
  if (places.size() == 1) FillWhereValid(stored, field, value.DefaultCastAs(field.GetType()), count);
}

}  // namespace

duckdb::Value InitialDefault(const Field& field) {
  return ToDuckCell(DefaultOf(field, DefaultKind::kInitial), field.type);
}

void FillWhereValid(const duckdb::Vector& parent, duckdb::Vector& field, const duckdb::Value& value,
                    duckdb::idx_t count) {
  duckdb::Vector filled(value);
  filled.Flatten(count);
  for (duckdb::idx_t row = 0; row < count; ++row) {
    if (duckdb::FlatVector::IsNull(parent, row)) duckdb::FlatVector::SetNull(filled, row, true);
  }
  field.Reference(filled);
}

void InnerDefault::Fill(const LogicalType& given, duckdb::Vector& stored, duckdb::idx_t count) const {
  FillField(given, stored, count, places, value);
}

}  // namespace lochan::engine
