// Single values as bytes, the way manifests hold bounds (Appendix D of the spec). Thread-safe.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "table/value.h"

namespace lochan::iceberg {

// `value` is not NULL.
std::string EncodeBound(const Value& value, const Type& type);

// Also reads a bound that was written before its column was widened. Nullopt for NaN, and for bytes that
// cannot be of the type.
std::optional<Value> DecodeBound(std::string_view bytes, const Type& type);

// False if another engine would skip rows that lie between them, so that it is better to write none.
bool AreSafeBounds(const std::optional<Value>& lower, const std::optional<Value>& upper, const Type& type);

// These cut a string to `length` code points, and binary to `length` bytes. A cut upper bound is rounded up;
// nullopt if nothing that short is greater.
std::string EncodeLowerBound(const Value& value, const Type& type, std::size_t length);
std::optional<std::string> EncodeUpperBound(const Value& value, const Type& type, std::size_t length);

}  // namespace lochan::iceberg
