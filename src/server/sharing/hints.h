// The filters that a recipient says it will apply. Whatever is not understood, or could be understood in two
// ways, is unknown, and so rules out no file. Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/predicate.h"

namespace lochan::server {

Predicate HintedFilter(const std::vector<std::string>& sql_hints, const std::optional<std::string>& json_hint,
                       const Schema& schema);

}  // namespace lochan::server
