// Shows a Parquet file without the logical types that DuckDB would read with a loss. Pure.
#pragma once

#include <string>
#include <string_view>

namespace lochan::parquet {

// Gives a footer of the same length, in which variants are plain groups, geometries and geographies are
// binary, and instants in nanoseconds have no zone. Within a variant, where nothing else tells those from
// timestamps that never had a zone, they are unsigned integers. A list of structs of one field, in Avro's
// old form of two levels, gets the third, without which DuckDB takes it for a list of that field. Throws
// kCorrupt, or kUnsupported.
std::string HideLogicalTypes(std::string_view footer);

}  // namespace lochan::parquet
