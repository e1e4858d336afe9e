// Variants from JSON, and as JSON. Thread-safe.
#pragma once

#include <string>
#include <string_view>

#include "engine/variant/builder.h"

namespace lochan::engine::variant {

// Numbers are exact up to 38 digits, unless they have an exponent. Throws kBadValue.
void AddJson(std::string_view json, Builder& builder);

// What JSON lacks becomes a string: dates and times in ISO 8601, binary in Base64, NaN and the infinities.
void AppendJson(const View& value, std::string& out);

}  // namespace lochan::engine::variant
