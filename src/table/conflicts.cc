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

std::unordered_set<std::string_view> Locations(const std::vector<DataFile>& files) {
  std::unordered_set<std::string_view> locations;
  for (const DataFile& file : files) locations.insert(file.location);
  return locations;
}

bool AnyMayMatch(const std::vector<DataFile>& files, const Predicate& filter, const Snapshot& base) {
  return std::ranges::any_of(files, [&](const DataFile& file) {
    return MatchFile(filter, base.Definition().schema, file) != Match::kNone;
  });
}

bool AnyWasRead(const std::vector<DataFile>& removed, const Predicate& filter, const Snapshot& base) {
  if (!AnyMayMatch(removed, filter, base)) return false;
  // The record of a removal may lack statistics, but the base has them.
  const std::unordered_set<std::string_view> locations = Locations(removed);
  bool found = false;
  base.Scan({.filter = filter},
            [&](const ScanTask& task) { found |= locations.contains(task.file.location); });
  return found;
}

Clash RowClash(Table& table, const Snapshot& base, const Snapshot& latest, const Change& change) {
  if (!change.read && change.removed.empty()) return std::nullopt;
  const std::optional<Difference> difference = table.Diff(base, latest);
  if (!difference) return "rewrote the table's history";

  const std::unordered_set<std::string_view> ours = Locations(change.removed);
  if (std::ranges::any_of(difference->removed,
                          [&](const DataFile& file) { return ours.contains(file.location); })) {
    return "changed a file that this statement changes";
  }
  if (!change.read) return std::nullopt;
  if (AnyMayMatch(difference->added, *change.read, base))
    return "added rows that this statement may depend on";
  if (AnyWasRead(difference->removed, *change.read, base)) return "changed rows that this statement read";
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
