#include "table/conflicts.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "lochan/error.h"
#include "table/contract_keys.h"
#include "table/format.h"
#include "table/identity.h"
#include "table/pruning.h"

namespace lochan {
namespace {

// What the other writers did that clashes with the change, if anything.
using Clash = std::optional<std::string>;

Clash DefinitionClash(const Snapshot& base, const Snapshot& latest, const Change& change) {
  const TableDefinition& before = base.Definition();
  const TableDefinition& after = latest.Definition();
  const bool names_moved = !latest.Mapping().by_id && latest.Mapping().names != base.Mapping().names;
  if (WithoutCounts(before.schema) != WithoutCounts(after.schema) || names_moved)
    return "changed the table's columns";
  // A change that writes no definition leaves the counters where they are.
  if (before.schema != after.schema && (change.definition || change.restore_to))
    return "took values from an identity column";
  if (!change.added.empty() && !std::ranges::includes(before.checks, after.checks))
    return "added a CHECK constraint";
  if (change.operation != Operation::kCompact && HasContract(after) &&
      ContractOf(before.properties) != ContractOf(after.properties))
    return "changed the table's contract";
  if (before.partitioning != after.partitioning) return "changed the table's partitioning";
  if (before.sort_order != after.sort_order && std::ranges::any_of(change.added, &DataFile::is_sorted))
    return "changed the table's sort order";
  if (change.definition && before != after) return "changed the table's properties or comment";
  return std::nullopt;
}

Clash LoaderClash(const Snapshot& base, const Snapshot& latest, const Change& change) {
  if (!change.progress) return std::nullopt;
  const std::string& writer = change.progress->writer;
  if (base.WriterSequence(writer) == latest.WriterSequence(writer)) return std::nullopt;
  return "loaded into the table at the same time";
}

using Files = std::vector<const DataFile*>;

std::unordered_set<std::string_view> Locations(const Files& files) {
  std::unordered_set<std::string_view> locations;
  for (const DataFile* file : files) locations.insert(file->location);
  return locations;
}

Files FilesOf(const std::vector<ScanTask>& tasks) {
  Files files;
  for (const ScanTask& task : tasks) files.push_back(&task.file);
  return files;
}

// The files that lose rows.
Files ChangedBy(const Change& change) {
  Files files;
  for (const DataFile& file : change.removed) files.push_back(&file);
  for (const DeletedRows& rows : change.deleted) files.push_back(&rows.file);
  for (const LoggedRows& rows : change.logged) files.push_back(&rows.group);
  return files;
}

bool AnyMayMatch(const Files& files, const Predicate& filter, const Snapshot& base) {
  return std::ranges::any_of(files, [&](const DataFile* file) {
    return MatchFile(filter, base.Definition().schema, *file) != Match::kNone;
  });
}

bool AnyWasRead(const Files& files, const Predicate& filter, const Snapshot& base) {
  if (!AnyMayMatch(files, filter, base)) return false;
  // The record of a removal may lack statistics, but the base has them.
  const std::unordered_set<std::string_view> locations = Locations(files);
  bool found = false;
  base.Scan({.filter = filter},
            [&](const ScanTask& task) { found |= locations.contains(task.file.location); });
  return found;
}

Clash RowClash(Table& table, const Snapshot& base, const Snapshot& latest, const Change& change) {
  const std::unordered_set<std::string_view> ours = Locations(ChangedBy(change));
  if (!change.read && ours.empty()) return std::nullopt;
  const std::optional<Difference> difference = table.Diff(base, latest);
  if (!difference) return "rewrote the table's history";

  Files theirs = FilesOf(difference->removed);
  for (const AlteredTask& task : difference->altered) theirs.push_back(&task.before.file);
  if (std::ranges::any_of(theirs, [&](const DataFile* file) { return ours.contains(file->location); }))
    return "changed a file that this statement changes";
  const Isolation isolation = change.is_mixed
                                  ? Isolation::kSerializable
                                  : table.GetFormat().IsolationOf(latest.Definition(), change.operation);
  if (!change.read || isolation == Isolation::kSnapshot) return std::nullopt;
  if (AnyMayMatch(FilesOf(difference->added), *change.read, base))
    return "added rows that this statement may depend on";
  if (AnyWasRead(theirs, *change.read, base)) return "changed rows that this statement read";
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
    what += fmt::format(" (the last commit to win made version {})", fmt::underlying(*winner));
  }
  throw Error(
      ErrorCode::kConflict,
      {.what = what, .where = table.Location(), .next = "nothing was committed; run the statement again"});
}

}  // namespace lochan
