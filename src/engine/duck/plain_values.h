// The values of a vector as bytes, for hashing.
#pragma once

#include <functional>
#include <string_view>

#include "duckdb/common/types/vector.hpp"

namespace lochan::engine {

// Visits the values of a flat, primitive vector that are not NULL, in Parquet's plain encoding. Strings have
// no length before them, and a boolean takes a byte.
void ForEachPlainValue(const duckdb::Vector& flat, duckdb::idx_t count,
                       const std::function<void(std::string_view)>& visit);

}  // namespace lochan::engine
