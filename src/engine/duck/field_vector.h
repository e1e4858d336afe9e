// Finds a field's values among the rows of a table.
#pragma once

#include <cstddef>
#include <vector>

#include "duckdb/common/types/data_chunk.hpp"
#include "table/clustering.h"
#include "table/schema.h"

namespace lochan::engine {

std::size_t IndexOf(const std::vector<Field>& fields, FieldId id);

// The flattened vector of a column, or of a field inside struct columns. `rows` has the schema's columns.
duckdb::Vector& FieldVector(duckdb::DataChunk& rows, const Schema& schema, FieldId id);

// For each row.
std::vector<Cells::Place> PlacesOf(duckdb::DataChunk& rows, const Schema& schema, const Cells& cells);

}  // namespace lochan::engine
