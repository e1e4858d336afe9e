#include "engine/duck/field_vector.h"

#include <algorithm>

namespace lochan::engine {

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

}  // namespace lochan::engine
