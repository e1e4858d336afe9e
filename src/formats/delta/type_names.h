// Delta's names for primitive types, by "Primitive Types" in the protocol.
#pragma once

#include <string>
#include <string_view>

#include "table/schema.h"

namespace lochan::delta {

// Throws kUnsupported for a type that Lochan lacks.
Type ParsePrimitive(std::string_view name);
// Throws kUnsupported for a type that Delta lacks.
std::string PrimitiveName(const Type& type);

// Whether values of the first type can be read as the second, by "Type Widening".
bool IsWidening(const Type& from, const Type& to);

}  // namespace lochan::delta
