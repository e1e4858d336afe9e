// The tables of the schema `system` that record what happened in the lake. Pure.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.h"

namespace lochan::commands {

inline constexpr auto kSystemLogs = std::to_array<std::string_view>(
    {"audit", "column_lineage", "expectations", "lineage", "raw_files", "runs"});

// Queries find these before any table of the user's, so that none can pass for one.
inline bool IsSystemLog(std::string_view space, std::string_view name) {
  return EqualsIgnoreCase(space, "system") && std::ranges::count(kSystemLogs, ToLower(name)) > 0;
}

}  // namespace lochan::commands
