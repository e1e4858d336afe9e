// Stored values, and fields' write defaults, as SQL. Pure functions.
#pragma once

#include "sql/sql_text.h"
#include "table/schema.h"

namespace lochan::engine {

// An expression that StoreAs turns into exactly this value. It is also Lochan's own SQL for the value.
std::string Literal(const Cell& value, const Type& type);

// What a write stores if it gives the field no value. Goes through StoreAs like any other.
sql::SqlText DefaultValue(const Field& field);

// For lochan_store: two more arguments for each field inside `type` that has a default, which are the places
// of the field and those above it among their siblings, and the default.
std::string InnerDefaults(const Type& type);

}  // namespace lochan::engine
