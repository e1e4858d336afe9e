// Variants to and from DuckDB's values. Vectors are flat at every depth. Thread-safe.
#pragma once

#include "duckdb/common/types/vector.hpp"
#include "engine/variant/builder.h"

namespace lochan::engine {

// Both are for vectors of VariantType.
variant::View VariantAt(const duckdb::Vector& variants, duckdb::idx_t row);
void SetVariant(duckdb::Vector& variants, duckdb::idx_t row, const variant::Builder& built);

// Structs and maps become objects, and lists arrays.
void AddToVariant(duckdb::ClientContext& context, const duckdb::Value& value, variant::Builder& builder);

// Casts as Spark does: an integer takes the whole part of a number, text takes the JSON of an object or an
// array, and JSON's null is NULL unless it stays a variant. Throws kBadValue.
void SetFromVariant(duckdb::ClientContext& context, const variant::View& value, duckdb::Vector& result,
                    duckdb::idx_t row);

}  // namespace lochan::engine
