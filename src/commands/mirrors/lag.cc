#include "commands/mirrors/lag.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "storage/location.h"

namespace lochan::commands {
namespace {

using TasksByLocation = std::unordered_map<std::string, ScanTask>;

// Takes a file that both have.
void CompareDeletes(ScanTask wanted, ScanTask held, DeletedPositions& positions, Lag& lag) {
  if (wanted.deletes.empty() && held.deletes.empty() && !wanted.pending_deletes) return;
  PositionSet deleted = positions.Of(wanted);
  PositionSet either = positions.Of(held);
  const std::int64_t held_count = either.Count();
  either.AddAll(deleted);
  if (either.Count() > deleted.Count()) {
    lag.surplus.push_back(std::move(held.file));
    lag.missing.push_back(std::move(wanted));
  } else if (deleted.Count() > held_count) {
    lag.deleted.push_back({std::move(held.file), std::make_shared<const PositionSet>(std::move(deleted))});
  }
}

bool OnlyAdds(const Difference& difference, std::span<const DataFile> new_files) {
  std::unordered_set<std::string_view> locations;
  for (const DataFile& file : new_files) locations.insert(file.location);
  return difference.removed.empty() && difference.altered.empty() &&
         std::ranges::all_of(difference.added,
                             [&](const ScanTask& task) { return locations.contains(task.file.location); });
}

// Those of the mirror's files that the difference speaks of.
TasksByLocation FindTouched(const Snapshot& mirror, const Difference& difference) {
  std::unordered_set<std::string> touched;
  for (const ScanTask& task : difference.added) touched.insert(CanonicalLocation(task.file.location));
  for (const ScanTask& task : difference.removed) touched.insert(CanonicalLocation(task.file.location));
  for (const AlteredTask& task : difference.altered)
    touched.insert(CanonicalLocation(task.after.file.location));
  TasksByLocation held;
  mirror.Scan({}, [&](ScanTask task) {
    if (std::string location = CanonicalLocation(task.file.location); touched.contains(location))
      held.emplace(std::move(location), std::move(task));
  });
  return held;
}

}  // namespace

Lag CompareFiles(const Snapshot& source, const Snapshot& mirror, DeletedPositions& positions) {
  TasksByLocation held;
  mirror.Scan({}, [&](ScanTask task) {
    std::string location = CanonicalLocation(task.file.location);
    held.emplace(std::move(location), std::move(task));
  });
  Lag lag;
  std::unordered_set<std::string> seen;
  source.Scan({.stats = StatsWanted::kAll}, [&](ScanTask task) {
    const auto [location, is_first] = seen.insert(CanonicalLocation(task.file.location));
    if (!is_first) throw ListedTwice(*location);
    if (auto same = held.extract(*location)) {
      CompareDeletes(std::move(task), std::move(same.mapped()), positions, lag);
    } else {
      lag.missing.push_back(std::move(task));
    }
  });
  for (auto& [location, task] : held) lag.surplus.push_back(std::move(task.file));
  return lag;
}

std::optional<Lag> LagAfter(Difference difference, const Snapshot& mirror,
                            std::span<const DataFile> new_files, DeletedPositions& positions) {
  if (OnlyAdds(difference, new_files)) return Lag{.missing = std::move(difference.added)};
  TasksByLocation held = FindTouched(mirror, difference);
  Lag lag;
  for (const ScanTask& task : difference.removed) {
    auto same = held.extract(CanonicalLocation(task.file.location));
    if (!same) return std::nullopt;
    lag.surplus.push_back(std::move(same.mapped().file));
  }
  for (AlteredTask& task : difference.altered) {
    auto same = held.extract(CanonicalLocation(task.after.file.location));
    if (!same) return std::nullopt;
    CompareDeletes(std::move(task.after), std::move(same.mapped()), positions, lag);
  }
  // The source has added a file that it had already, or taken one out and put it back.
  std::unordered_set<std::string_view> removed;
  for (const ScanTask& task : difference.removed) removed.insert(task.file.location);
  const auto returns = [&](const ScanTask& task) { return removed.contains(task.file.location); };
  if (!held.empty() || std::ranges::any_of(difference.added, returns)) return std::nullopt;
  std::ranges::move(difference.added, std::back_inserter(lag.missing));
  return lag;
}

Error ListedTwice(const std::string& file) {
  return {ErrorCode::kUnsupported,
          {.what = "it lists a data file twice",
           .where = file,
           .next = "rewrite the table with INSERT OVERWRITE t SELECT * FROM t"}};
}

}  // namespace lochan::commands
