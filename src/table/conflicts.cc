#include "table/conflicts.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "table/pruning.h"

namespace lochan {
namespace {

// What the other writers did that clashes with the change, if anything.
using Clash = std::optional<std::string>;

Clash DefinitionClash(const Snapshot& base, const Snapshot& latest, const Change& change) {
  const TableDefinition& before = base.Definition();
  const TableDefinition& after = latest.Definition();
  const bool names_moved = !latest.Mapping().by_id && latest.Mapping().names != base.Mapping().names;
  if (before.schema != after.schema || names_moved) return "changed the table's columns";
  if (before.partitioning != after.partitioning) return "changed the table's partitioning";
  if (change.definition && before != after) return "changed the table's properties or comment";
  return std::nullopt;
}

Clash LoaderClash(const Snapshot& base, const Snapshot& latest, const Change& change) {
  if (!change.progress) return std::nullopt;
  const std::string& writer = change.progress->writer;
  if (base.WriterSequence(writer) == latest.WriterSequence(writer)) return std::nullopt;
  return "loaded into the table at the same time";
}

Clash RowClash(Table& table, const Snapshot& base, const Snapshot& latest, const Change& change) {
  if (!change.read && change.removed.empty()) return std::nullopt;
  const std::optional<Difference> difference = table.Diff(base, latest);
  if (!difference) return "rewrote the table's history";

  std::unordered_set<std::string_view> ours;
  for (const DataFile& file : change.removed) ours.insert(file.location);
  const auto is_ours = [&](const DataFile& file) { return ours.contains(file.location); };
  const auto was_read = [&](const DataFile& file) {
    return change.read && MatchFile(*change.read, base.Definition().schema, file) != Match::kNone;
  };
  if (std::ranges::any_of(difference->removed, is_ours)) return "changed a file that this statement changes";
  if (std::ranges::any_of(difference->removed, was_read)) return "changed rows that this statement read";
  if (std::ranges::any_of(difference->added, was_read)) return "added rows that this statement may depend on";
  return std::nullopt;
}

}  // namespace

void CheckForConflicts(Table& table, const Snapshot& base, const Snapshot& latest, const Change& change) {
  Clash clash = DefinitionClash(base, latest, change);
  if (!clash) clash = LoaderClash(base, latest, change);
  if (!clash) clash = RowClash(table, base, latest, change);
  if (!clash) return;

  std::string what = "conflict: another writer " + *clash;
  if (const std::optional<VersionId> winner = latest.Version()) {
    what += fmt::format(" (the table is now at version {})", fmt::underlying(*winner));
  }
  throw Error(
      ErrorCode::kConflict,
      {.what = what, .where = table.Location(), .next = "nothing was committed; run the statement again"});
}

}  // namespace lochan
