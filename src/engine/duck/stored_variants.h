// Variants as data files hold them: a struct of `metadata` and `value`, or with parts shredded out into
// `typed_value`, as Parquet's VariantShredding.md describes. Thread-safe.
#pragma once

#include "engine/duck/own_type_functions.h"

namespace lochan::engine {

bool IsStoredVariant(const duckdb::LogicalType& type);

// From such a struct to VariantType. A value that was not shredded keeps its bytes.
void ReadStoredVariants(Casting& casting);

}  // namespace lochan::engine
