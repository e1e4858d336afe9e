// The table properties that steer upkeep. They mean the same in every format, and match in any letter case.
// Pure functions, which throw kInvalid, naming the property, for a value that makes no sense.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "table/table.h"

namespace lochan::commands {

inline constexpr std::string_view kCompactKey = "upkeep.compact.enabled";

struct RowRetention {
  std::string column;
  std::int64_t max_age_ms = 0;
};

// What is to follow a commit.
struct UpkeepSettings {
  bool compacts = false;
  std::int64_t min_small_files = 0;
  bool vacuums = false;
  std::optional<RowRetention> rows = {};
};

UpkeepSettings ReadUpkeepSettings(const Properties& properties);
// A column of dates or timestamps.
const Field& RetentionColumn(const RowRetention& retention, const Schema& schema);
// `before` is the definition that it follows, or null.
void CheckUpkeepProperties(const TableDefinition& definition, const TableDefinition* before);

// The size of the files that compaction aims for.
std::int64_t CompactionTargetBytes(const TableDefinition& definition, const Format& format);

}  // namespace lochan::commands
