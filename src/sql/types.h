// Reads a type in DuckDB's, Spark's or Trino's spelling, and gives it in the engine's. Pure.
#pragma once

#include <cstdint>
#include <vector>

#include "sql/cursor.h"
#include "sql/sql_text.h"

namespace lochan::sql {

// In a cast a type means what it does in DuckDB. In a column list a bare DECIMAL is Spark's, and a plain
// TIMESTAMP is the table format's.
enum class TypePlace : std::uint8_t { kCast, kZonelessColumn, kInstantColumn };

// A name that is not known here passes through for the engine to judge. With `options`, the fields of structs
// may have some, and each field adds one to it.
SqlText ParseType(Cursor& cursor, TypePlace place, std::vector<FieldOptions>* options = nullptr);

// DAY, HOURS and the like.
bool IsIntervalUnit(const Token& token);

}  // namespace lochan::sql
