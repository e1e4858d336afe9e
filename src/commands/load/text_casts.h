// SQL that reads a column of text as a table's type. Pure functions.
#pragma once

#include <string>

#include "table/schema.h"

namespace lochan::commands::load {

std::string Cast(const std::string& text, const Type& type);
// When the `text` of a value is sure to mean `value`, its cast. Casts take much more: they round 1.5 to 2,
// drop the zeros of 007, and drop a date's time of day.
std::string ExactnessTest(const Type& type, const std::string& text, const std::string& value);
// The `text` of a nested value, or a failure if its cast would round or cut a part of it.
std::string CheckedNested(const std::string& text, const Field& column);

}  // namespace lochan::commands::load
