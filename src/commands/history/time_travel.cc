#include "commands/history/time_travel.h"

#include <fmt/format.h>

#include "commands/history/ancestry.h"
#include "commands/history/ref_names.h"
#include "engine/instant_text.h"

namespace lochan::commands {

engine::AsOf Evaluate(Context& context, const sql::AsOf& as_of) {
  const std::vector<engine::TextRow> given = context.engine.Fetch("SELECT (" + as_of.value + ")");
  const bool is_instant = given.size() == 1 && engine::IsInstant(given[0][0].value_or(""));
  const bool by_version = as_of.by == sql::AsOf::By::kVersion || is_instant;
  const std::vector<engine::TextRow> rows =
      by_version ? given
                 : context.engine.Fetch("SELECT epoch_ms(CAST((" + as_of.value + ") AS TIMESTAMPTZ))");
  if (rows.size() != 1 || !rows[0][0])
    throw Error(ErrorCode::kInvalid,
                {.what = "AS OF needs one version or timestamp, and it may not be NULL"});
  if (by_version) return engine::AsOfVersion{*rows[0][0]};
  return engine::AsOfTime{std::stoll(*rows[0][0])};
}

std::shared_ptr<const Snapshot> SnapshotAsOf(const OpenTable& table, const engine::AsOf& as_of) {
  if (std::holds_alternative<std::monostate>(as_of)) return table.snapshot;
  if (table.is_selected) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} already picks a version, so it cannot take AS OF", table.label),
                 .next = "name the table alone"});
  }
  if (const auto* time = std::get_if<engine::AsOfTime>(&as_of)) return table.table->AtTime(time->time_ms);
  // As in Spark, a number is never the name of a branch or tag.
  const std::string& version = std::get<engine::AsOfVersion>(as_of).version;
  const std::optional<VersionId> id = ReadVersion(version);
  if (id) return table.table->AtVersion(*id);
  if (HasBranches(table)) return SnapshotOfRef(table, version);
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("'{}' is not a version of {}, whose format has no branches or tags",
                                   version, table.label),
               .next = fmt::format("DESCRIBE HISTORY {} lists its versions", table.label)});
}

}  // namespace lochan::commands
