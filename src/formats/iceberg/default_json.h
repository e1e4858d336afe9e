// Default values in JSON, as Appendix D of the spec lays out single values. Thread-safe.
#pragma once

#include <optional>
#include <string>

#include "table/defaults.h"

namespace lochan::iceberg {

class Json;

// `json` is absent if `field` has no such default. Throws kCorrupt unless it is a value of the field's type.
std::optional<Cell> ParseDefault(const std::optional<Json>& json, const Field& field, DefaultKind kind);

// Throws kUnsupported for NaN and the infinities, which JSON lacks.
std::string DefaultJson(const Cell& value, const Field& field);

}  // namespace lochan::iceberg
