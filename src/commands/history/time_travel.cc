#include "commands/history/time_travel.h"

#include <fmt/format.h>

namespace lochan::commands {

std::shared_ptr<const Snapshot> SnapshotAsOf(const OpenTable& table, const engine::AsOf& as_of) {
  if (const auto* time = std::get_if<engine::AsOfTime>(&as_of)) return table.table->AtTime(time->time_ms);
  const auto* version = std::get_if<engine::AsOfVersion>(&as_of);
  if (version == nullptr) return table.snapshot;
  if (const auto id = FromText(version->version, {TypeKind::kLong})) {
    return table.table->AtVersion(VersionId{std::get<std::int64_t>(*id)});
  }
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("'{}' is not a version of {}, and branches and tags are not supported",
                                   version->version, table.label),
               .next = fmt::format("DESCRIBE HISTORY {} lists its versions", table.label)});
}

}  // namespace lochan::commands
