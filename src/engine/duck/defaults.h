// Fields' defaults in DuckDB's values and vectors. Thread-safe.
#pragma once

#include <cstddef>
#include <vector>

#include "duckdb/common/types/value.hpp"
#include "duckdb/common/types/vector.hpp"
#include "table/schema.h"

namespace lochan::engine {

// What a data file that lacks the field holds for it.
duckdb::Value InitialDefault(const Field& field);

// Makes `field`, of the flat struct `parent`, hold `value` in each row where that is not NULL.
void FillWhereValid(const duckdb::Vector& parent, duckdb::Vector& field, const duckdb::Value& value,
                    duckdb::idx_t count);

// The write default of a field inside a column.
struct InnerDefault {
  std::vector<std::size_t> places;  // Of the field and those above it, among their siblings.
  duckdb::Value value;

  // Puts the value into `stored`, if that was cast by name from a type `given` that lacks the field.
  void Fill(const duckdb::LogicalType& given, duckdb::Vector& stored, duckdb::idx_t count) const;

  bool operator==(const InnerDefault&) const = default;
};

}  // namespace lochan::engine
