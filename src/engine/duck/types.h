// Types and values between the neutral model and DuckDB.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duckdb/common/types/value.hpp"
#include "duckdb/common/types/vector.hpp"
#include "table/value.h"

namespace lochan::engine {

duckdb::LogicalType ToDuckType(const Type& type);
duckdb::vector<duckdb::LogicalType> ToDuckTypes(const std::vector<Field>& fields);
// The nearest type that loses nothing, with no ids. Throws kUnsupported if there is none.
Field ToField(const std::string& name, const duckdb::LogicalType& type);

// DATE, TIMESTAMP or TIMESTAMPTZ.
bool IsMoment(const duckdb::LogicalType& type);

duckdb::Value ToDuckValue(const Value& value, const Type& type);
// Of a primitive type that ToDuckType gives.
Value ReadValue(const duckdb::Vector& flat, duckdb::idx_t row);
Value FromDuckValue(const duckdb::Value& value);

}  // namespace lochan::engine
