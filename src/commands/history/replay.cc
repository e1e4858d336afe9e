#include "commands/history/replay.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "codec/position_set.h"

namespace lochan::commands {
namespace {

bool Includes(const PositionSet& all, const PositionSet& some) {
  PositionSet both;
  both.AddAll(all);
  both.AddAll(some);
  return both.Count() == all.Count();
}

class Replayer {
 public:
  Replayer(engine::Connection& engine, const Snapshot& base, const Difference& difference)
      : engine_(engine), base_(base) {
    for (const ScanTask& task : difference.added) live_[task.file.key];
    for (const ScanTask& task : difference.removed) live_[task.file.key];
    for (const AlteredTask& task : difference.altered) live_[task.before.file.key];
    base.Scan({}, [&](ScanTask task) {
      if (const auto wanted = live_.find(task.file.key); wanted != live_.end())
        wanted->second = std::move(task);
    });
  }

  // Each of these returns false for a clash.
  bool Remove(const ScanTask& task) {
    std::optional<ScanTask>& live = live_.at(task.file.key);
    if (!HasLost(live, Deleted(task))) return false;
    change_.removed.push_back(std::exchange(live, std::nullopt)->file);
    return true;
  }

  bool Alter(const AlteredTask& task) {
    const PositionSet before = Deleted(task.before);
    PositionSet after = Deleted(task.after);
    if (!Includes(after, before)) return false;
    if (after.Count() == before.Count()) return true;
    const std::optional<ScanTask>& live = live_.at(task.before.file.key);
    if (!HasLost(live, before)) return false;
    change_.deleted.push_back({live->file, std::make_shared<const PositionSet>(std::move(after))});
    return true;
  }

  bool Add(const ScanTask& task) {
    if (live_.at(task.file.key)) return false;
    DataFile file = task.file;
    // Spark's expiry compares paths as text, and would delete a file that two versions spell differently.
    file.location = file.key;
    file.first_row_id.reset();
    file.sequence_number.reset();
    if (PositionSet deleted = Deleted(task); deleted.Count() > 0)
      change_.deleted.push_back({file, std::make_shared<const PositionSet>(std::move(deleted))});
    change_.added.push_back(std::move(file));
    return true;
  }

  Change TakeChange() { return std::move(change_); }

 private:
  PositionSet Deleted(const ScanTask& task) const { return engine_.DeletedRows(task, base_.Mapping()); }

  // Whether the base has the file, less just these rows.
  bool HasLost(const std::optional<ScanTask>& live, const PositionSet& rows) const {
    if (!live) return false;
    const PositionSet lost = Deleted(*live);
    return lost.Count() == rows.Count() && Includes(lost, rows);
  }

  engine::Connection& engine_;
  const Snapshot& base_;
  std::map<std::string, std::optional<ScanTask>> live_;  // By key.
  Change change_;
};

}  // namespace

std::optional<Change> ReplayOn(engine::Connection& engine, const Snapshot& base,
                               const Difference& difference) {
  Replayer replayer(engine, base, difference);
  const bool fits =
      std::ranges::all_of(difference.removed, [&](const auto& task) { return replayer.Remove(task); }) &&
      std::ranges::all_of(difference.altered, [&](const auto& task) { return replayer.Alter(task); }) &&
      std::ranges::all_of(difference.added, [&](const auto& task) { return replayer.Add(task); });
  return fits ? std::optional(replayer.TakeChange()) : std::nullopt;
}

}  // namespace lochan::commands
