#include "commands/history/recent_changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands/history/net_changes.h"

namespace lochan::commands {

std::string VersionNote(std::optional<VersionId> version) {
  return version ? std::to_string(fmt::underlying(*version)) : "none";
}

std::optional<VersionId> NotedVersion(const std::string& note) { return ReadVersion(note); }

std::optional<VersionLine> VersionsSince(const OpenTable& table, std::optional<VersionId> from) {
  const std::optional<VersionId> head = table.snapshot->Version();
  for (std::size_t count = 4;; count *= 8) {
    auto ancestry = std::make_unique<const Ancestry>(table, Ancestry::Parents::kSeen, count);
    const bool is_whole = ancestry->All().size() < count;
    Versions line = ancestry->LineOf(head);
    const auto start =
        std::ranges::find_if(line, [&](const VersionInfo* version) { return version->id == from; });
    const bool is_joined = start != line.end() || (line.empty() ? head : line.back()->parent) == from;
    if (start == line.end() && !is_whole) continue;
    if (!is_joined) return std::nullopt;
    return VersionLine{std::move(ancestry), {std::make_reverse_iterator(start), line.rend()}};
  }
}

RecentChanges::RecentChanges(Context& context, const OpenTable& table, VersionLine line)
    : context_(context),
      table_(table),
      line_(std::move(line)),
      feed_(FeedOf(context.cancellation, table, *line_.ancestry, line_.versions)) {}

bool RecentChanges::IsEmpty() const {
  return !MayRemove() && std::ranges::all_of(feed_.versions, [](const VersionChanges& changes) {
    return changes.files.added.empty() && changes.feed.empty();
  });
}

bool RecentChanges::Removes(std::size_t index) const {
  const VersionChanges& changes = feed_.versions[index];
  return !changes.files.removed.empty() || !changes.files.altered.empty() ||
         (!changes.feed.empty() && line_.versions[index]->operation != "append");
}

bool RecentChanges::MayRemove() const {
  for (std::size_t i = 0; i < feed_.versions.size(); ++i) {
    if (Removes(i)) return true;
  }
  return false;
}

void RecentChanges::SkipVersionsThatRemove() {
  for (std::size_t i = 0; i < feed_.versions.size(); ++i) {
    if (Removes(i)) feed_.versions[i] = {};
  }
}

std::int64_t RecentChanges::Bytes() const {
  std::int64_t bytes = 0;
  for (const VersionChanges& changes : feed_.versions) {
    for (const auto* tasks : {&changes.feed, &changes.files.added, &changes.files.removed}) {
      for (const ScanTask& task : *tasks) bytes += task.file.size_bytes;
    }
    // With logs, a file's keys are merged for both versions. Otherwise it is only scanned.
    for (const auto& [before, after] : changes.files.altered)
      bytes += after.file.logs ? 4 * after.file.size_bytes : after.file.size_bytes / 2;
  }
  return bytes;
}

std::string RecentChanges::Added() const {
  std::vector<ScanTask> tasks;
  for (std::size_t i = 0; i < feed_.versions.size(); ++i) {
    const Difference& files = feed_.versions[i].files;
    tasks.insert(tasks.end(), files.added.begin(), files.added.end());
    if (line_.versions[i]->operation == "delete") continue;
    for (const auto& [before, after] : files.altered) tasks.push_back(Except(after, before));
  }
  return Rows(std::move(tasks), kInserted, kAfterUpdate);
}

std::string RecentChanges::Removed() const {
  std::vector<ScanTask> tasks;
  for (const VersionChanges& changes : feed_.versions) {
    tasks.insert(tasks.end(), changes.files.removed.begin(), changes.files.removed.end());
    for (const auto& [before, after] : changes.files.altered) tasks.push_back(Except(before, after));
  }
  return Rows(std::move(tasks), kDeleted, kBeforeUpdate);
}

// Those of `tasks`, and those of the stored feed that have one of two types.
std::string RecentChanges::Rows(std::vector<ScanTask> tasks, const char* whole, const char* updated) const {
  // A file may be here for several versions, each with other deletes. This keeps a scan from taking them for
  // one.
  for (ScanTask& task : tasks) task.file.sequence_number = &task - tasks.data();
  const Snapshot& columns = *feed_.columns;
  std::string rows = "SELECT * FROM " + LendChanges(context_, table_.label, columns, {}, std::move(tasks));
  std::vector<ScanTask> stored;
  for (const VersionChanges& changes : feed_.versions)
    stored.insert(stored.end(), changes.feed.begin(), changes.feed.end());
  if (stored.empty()) return rows;
  return fmt::format(
      "{} UNION ALL SELECT * EXCLUDE (_change_type) FROM {} WHERE _change_type IN ('{}', '{}')", rows,
      LendChanges(context_, table_.label, columns, {ChangeTypeColumn()}, std::move(stored)), whole, updated);
}

engine::ViewRelation RecentChanges::Feed() const {
  RequireChanges(table_);
  return ChangeRows(context_, table_, line_.versions, feed_);
}

}  // namespace lochan::commands
