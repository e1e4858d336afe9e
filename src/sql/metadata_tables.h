// The words that name a metadata table after a table's name: t.files, or "t$files". Pure.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/text.h"

namespace lochan::sql {

inline constexpr std::array kMetadataTables = {
    "snapshots",      "history",          "metadata_log_entries", "refs",
    "files",          "data_files",       "delete_files",         "entries",
    "partitions",     "manifests",        "position_deletes",     "all_files",
    "all_data_files", "all_delete_files", "all_entries",          "all_manifests",
    "properties"};

inline bool IsMetadataTable(std::string_view word) {
  return std::ranges::any_of(kMetadataTables,
                             [&](std::string_view kind) { return EqualsIgnoreCase(word, kind); });
}

}  // namespace lochan::sql
