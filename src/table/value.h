// One value of a primitive type: a bound, a partition value or a constant in a filter.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "table/schema.h"

namespace lochan {

inline bool IsNull(const Value& value) { return std::holds_alternative<std::monostate>(value); }
bool IsNan(const Value& value);
// Whether the value is held the way that values of `type` are. False for NULL.
bool IsOfType(const Value& value, const Type& type);

// SQL's order for two values of one type, neither NULL: strings by unsigned bytes, -0.0 equal to 0.0, and NaN
// equal to itself and above every number.
std::weak_ordering Compare(const Value& a, const Value& b);

// A decimal's unscaled value in two's complement, most significant byte first, in as few bytes as hold it.
std::string DecimalBytes(Int128 unscaled);

// Decimals at full scale; floats in their shortest exact form, or NaN, Infinity, -Infinity; ISO 8601 dates
// and times (`T` between them, six or nine fraction digits unless all are zero, `Z` after an instant); bytes
// as hex; "null".
std::string ToText(const Value& value, const Type& type);

// Reads what ToText writes, bar "null". Also takes a space for `T`, up to nine fraction digits (rounding
// down), a zone offset, an instant with no zone (as UTC), and a decimal with an exponent. Nullopt if the text
// is not exactly a value of the type.
std::optional<Value> FromText(std::string_view text, const Type& type);

// Tells all values apart, NULL from any text and -0.0 from 0.0 among them.
void AppendKey(const Value& value, std::string& key);

// For messages.
std::string InstantText(std::int64_t time_ms);

}  // namespace lochan
