// The types that DuckDB lacks, or holds with a loss: its own VARIANT turns binary into text and JSON's null
// into SQL's, and its GEOMETRY knows few reference systems. Ours are aliases of what a data file stores.
// Thread-safe.
#pragma once

#include <optional>
#include <vector>

#include "duckdb/common/types.hpp"
#include "table/schema.h"

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

// STRUCT(metadata BLOB, value BLOB), in Parquet's Variant encoding.
const duckdb::LogicalType& VariantType();
// That, or DuckDB's own.
inline bool IsVariant(const duckdb::LogicalType& type) {
  return type == VariantType() || type.id() == duckdb::LogicalTypeId::VARIANT;
}
// TIMESTAMP_NS, in UTC.
const duckdb::LogicalType& ZonedNanosType();
// INTEGER, always NULL.
const duckdb::LogicalType& VoidType();
// BLOB, in little-endian ISO WKB.
duckdb::LogicalType SpatialType(const Type& type);
// With no reference system stated. DuckDB takes it to equal every other of its kind.
duckdb::LogicalType AnySpatialType(TypeKind kind);

// Nullopt if it is none of these.
std::optional<Type> OwnType(const duckdb::LogicalType& type);
bool HasOwnTypes(const std::vector<Field>& fields);

// Their names, casts and functions.
void RegisterOwnTypes(duckdb::DatabaseInstance& database);

}  // namespace lochan::engine
