// What a bound plan makes of its string literals.
#pragma once

#include <map>
#include <string>

#include "table/schema.h"

namespace duckdb {
class LogicalOperator;
}

namespace lochan::engine {

// Adds each literal that is cast, with its new type. The number of a LIMIT or an OFFSET counts as one.
void NoteCasts(duckdb::LogicalOperator& plan, std::map<std::string, Type>& casts);

}  // namespace lochan::engine
