#include "engine/duck/field_vector.h"

#include <algorithm>

#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

bool HoldsIntegers(const duckdb::Vector* vector) {
  const duckdb::LogicalType& type = vector->GetType();
  return type.id() != duckdb::LogicalTypeId::DECIMAL && (type.InternalType() == duckdb::PhysicalType::INT32 ||
                                                         type.InternalType() == duckdb::PhysicalType::INT64);
}

template <typename Held>
std::vector<std::int64_t> Integers(const duckdb::Vector& flat, duckdb::idx_t count) {
  const auto* held = duckdb::FlatVector::GetData<Held>(flat);
  std::vector<std::int64_t> integers(held, held + count);
  const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(flat);
  for (duckdb::idx_t row = 0; row < count && !validity.AllValid(); ++row) {
    if (!validity.RowIsValid(row)) integers[row] = Cells::kNullInteger;
  }
  return integers;
}

}  // namespace

std::size_t IndexOf(const std::vector<Field>& fields, FieldId id) {
  return std::ranges::find(fields, id, &Field::id) - fields.begin();
}

duckdb::Vector& FieldVector(duckdb::DataChunk& rows, const Schema& schema, FieldId id) {
  const std::vector<const Field*> path = schema.PathTo(id);
  duckdb::Vector* vector = &rows.data[IndexOf(schema.columns, path.at(0)->id)];
  for (std::size_t i = 1; i < path.size(); ++i) {
    vector =
        duckdb::StructVector::GetEntries(*vector)[IndexOf(path[i - 1]->type.children, path[i]->id)].get();
  }
  vector->Flatten(rows.size());
  return *vector;
}

std::vector<Cells::Place> PlacesOf(duckdb::DataChunk& rows, const Schema& schema, const Cells& cells) {
  std::vector<const duckdb::Vector*> vectors;
  for (const FieldId id : cells.Columns()) vectors.push_back(&FieldVector(rows, schema, id));
  if (std::ranges::all_of(vectors, HoldsIntegers)) {
    std::vector<std::vector<std::int64_t>> columns;
    columns.reserve(vectors.size());
    for (const duckdb::Vector* vector : vectors) {
      columns.push_back(vector->GetType().InternalType() == duckdb::PhysicalType::INT32
                            ? Integers<std::int32_t>(*vector, rows.size())
                            : Integers<std::int64_t>(*vector, rows.size()));
    }
    return cells.LocateIntegers(columns);
  }
  std::vector<Cells::Place> places(rows.size());
  std::vector<Value> values(vectors.size());
  for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
    for (std::size_t i = 0; i < vectors.size(); ++i) values[i] = ReadValue(*vectors[i], row);
    places[row] = cells.Locate(values);
  }
  return places;
}

}  // namespace lochan::engine
