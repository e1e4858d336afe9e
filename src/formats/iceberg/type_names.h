// The names of the types that have no fields, as Appendix C of the spec spells them. Thread-safe.
#pragma once

#include <string>
#include <string_view>

#include "table/schema.h"

namespace lochan::iceberg {

// Throws kUnsupported for a type that we lack.
Type ParsePrimitive(std::string_view text);
// Throws kUnsupported for a type that Iceberg lacks.
std::string PrimitiveName(const Type& type);

}  // namespace lochan::iceberg
