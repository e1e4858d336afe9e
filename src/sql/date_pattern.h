// Turns the date patterns of Spark (Java's yyyy-MM-dd) and of Trino (MySQL's %Y-%m-%d) into the engine's.
// Pure.
#pragma once

#include <cstdint>
#include <string>

#include "sql/cursor.h"

namespace lochan::sql {

enum class PatternUse : std::uint8_t { kFormat, kParse };

// A pattern for strftime or strptime. Throws kUnsupported if `argument` is not one string, or if a part of it
// has no exact equivalent.
std::string TranslateDatePattern(const Cursor& argument, PatternUse use);

}  // namespace lochan::sql
