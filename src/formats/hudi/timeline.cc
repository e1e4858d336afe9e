#include "formats/hudi/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "formats/hudi/names.h"

namespace lochan::hudi {
namespace {

constexpr const char* kSavepoint = "savepoint";
constexpr int kMaxListings = 100;

// A savepoint has the time of the commit that it saves.
using Instants = std::map<std::pair<std::string, bool>, Instant>;

// TIME[_COMPLETION].ACTION[.requested|.inflight], except that a commit in flight is TIME.inflight.
bool AddFile(const ObjectInfo& file, Instants& instants) {
  const std::string_view name = FileName(file.location);
  const std::string_view times = name.substr(0, name.find('.'));
  const std::string time(times.substr(0, times.find('_')));
  const std::string completion(times.substr(times.rfind('_') + 1));
  if (!IsTime(time) || !IsTime(completion) || times == name) return false;
  const std::string_view rest = name.substr(times.size() + 1);
  std::string action(rest.substr(0, rest.find('.')));
  std::string state(rest.substr(action.size()));
  if (action == "inflight") std::tie(action, state) = std::pair(kCommit, ".inflight");
  if (!state.empty() && state != ".requested" && state != ".inflight") return false;
  Instant& instant = instants[{time, action == kSavepoint}];
  instant.time = time;
  if (state.empty() && instant.completed && instant.completion < completion) return true;
  if (state.empty() || !instant.completed) instant.action = action;
  if (state.empty()) instant.completion = completion;
  (state.empty() ? instant.completed : (state == ".requested" ? instant.requested : instant.inflight)) = file;
  return true;
}

}  // namespace

bool IsCommitAction(std::string_view action) {
  return action == kCommit || action == kDeltaCommit || action == kReplaceCommit;
}

std::vector<ObjectInfo> Instant::Files() const {
  std::vector<ObjectInfo> files;
  for (const auto* file : {&requested, &inflight, &completed}) {
    if (*file) files.push_back(**file);
  }
  return files;
}

std::string Instant::RequestedName() const { return fmt::format("{}.{}.requested", time, action); }

std::string Instant::InflightName() const {
  return time + (action == kCommit ? "" : "." + action) + ".inflight";
}

std::string Instant::CompletedName() const { return fmt::format("{}_{}.{}", time, completion, action); }

Timeline Timeline::Read(const Place& place, const Config& config, const Timeline* known) {
  Timeline timeline = ReadAgain(place, config, known != nullptr ? *known : Timeline());
  if (known != nullptr && timeline == *known) return timeline;
  for (int listings = 1; listings < kMaxListings; ++listings) {
    // Whatever completed before the newest instant that one listing met was there throughout the next.
    Timeline again = ReadAgain(place, config, timeline);
    if (again.CompletedUpTo(timeline.newest_time) == timeline.CompletedUpTo(timeline.newest_time))
      return timeline;
    timeline = std::move(again);
  }
  throw Error(ErrorCode::kBusy,
              {.what = "the timeline keeps changing as it is listed", .where = place.location});
}

Timeline Timeline::ReadFrom(const Place& place, const Config& config, const std::string& time) {
  Files files;
  place.services.store.ListFrom(TimelineLocation(place, config, ""), time, [&](const ObjectInfo& file) {
    files.emplace(FileName(file.location), file);
  });
  return Of(std::move(files));
}

Timeline Timeline::ReadAgain(const Place& place, const Config& config, const Timeline& known) {
  std::vector<const Files::value_type*> kept;
  // The files of a pending instant may still be written anew.
  const auto may_be_new = [&](std::string_view name) {
    const auto found = known.files_->find(name);
    const auto is_its = [&](const Instant& pending) { return name.starts_with(pending.time); };
    if (found == known.files_->end() || std::ranges::any_of(known.pending, is_its)) return true;
    kept.push_back(&*found);
    return false;
  };
  Files files;
  place.services.store.ListNamed(
      TimelineLocation(place, config, ""), may_be_new, [&](const ObjectInfo& file) {
        const auto found = known.files_->find(FileName(file.location));
        if (found != known.files_->end() && found->second.Stamp() == file.Stamp()) {
          kept.push_back(&*found);
        } else if (Instants alone; AddFile(file, alone)) {
          files.emplace(FileName(file.location), file);
        }
      });
  if (files.empty() && kept.size() == known.files_->size()) return known;
  for (const Files::value_type* file : kept) files.insert(*file);
  return Of(std::move(files));
}

Timeline Timeline::Of(Files files) {
  Timeline timeline;
  Instants instants;
  std::erase_if(files, [&](const auto& file) { return !AddFile(file.second, instants); });
  timeline.files_ = std::make_shared<const Files>(std::move(files));
  for (auto& [key, instant] : instants) {
    timeline.newest_time = std::max({timeline.newest_time, instant.time, instant.completion});
    std::vector<Instant>& done = IsCommitAction(instant.action) ? timeline.commits : timeline.others;
    (instant.completed ? done : timeline.pending).push_back(std::move(instant));
  }
  timeline.Index();
  return timeline;
}

bool Timeline::operator==(const Timeline& other) const {
  return files_ == other.files_ ||
         std::ranges::equal(std::views::keys(*files_), std::views::keys(*other.files_));
}

void Timeline::Index() {
  std::set<std::string> saved;
  for (const Instant& other : others) {
    if (other.action == kSavepoint) saved.insert(other.time);
  }
  // The archiver may have passed over a commit that has a savepoint.
  const auto first =
      std::ranges::find_if(commits, [&](const Instant& commit) { return !saved.contains(commit.time); });
  if (!commits.empty()) first_active_ = (first == commits.end() ? commits.front() : *first).time;
  std::ranges::stable_sort(commits, {}, &Instant::completion);
  for (Rank rank = 0; rank <= Last(); ++rank) ranks_.emplace(commits[rank].time, rank);
}

std::vector<std::string> Timeline::CompletedUpTo(const std::string& time) const {
  std::vector<std::string> times;
  for (const Instant& commit : commits) {
    if (commit.completion <= time) times.push_back(commit.time);
  }
  return times;
}

std::optional<Rank> Timeline::RankOf(const std::string& time) const {
  if (const auto active = ranks_.find(time); active != ranks_.end()) return active->second;
  if (time < first_active_ && FindPending(time) == nullptr) return kArchived;
  return std::nullopt;
}

const Instant* Timeline::FindPending(const std::string& time) const {
  const auto found = std::ranges::find(pending, time, &Instant::time);
  return found == pending.end() ? nullptr : &*found;
}

bool Timeline::HasSavepoint() const {
  return std::ranges::count(others, kSavepoint, &Instant::action) +
             std::ranges::count(pending, kSavepoint, &Instant::action) >
         0;
}

std::string TimelineLocation(const Place& place, const Config& config, std::string_view name) {
  const std::string folder = config.TimelineFolder();
  const std::string location = folder.empty() ? place.At(kMetaFolder) : place.Meta(folder);
  return name.empty() ? location : JoinLocation(location, name);
}

std::string NewestTime(const Place& place, const Config& config) {
  std::string newest;
  const auto note = [&](std::string_view name) {
    const std::string_view times = name.substr(0, name.find('.'));
    const std::string_view time =
        std::max(times.substr(0, times.find('_')), times.substr(times.rfind('_') + 1));
    if (Instants alone; time > newest && AddFile({std::string(name)}, alone)) newest = time;
    return false;
  };
  place.services.store.ListNamed(TimelineLocation(place, config, ""), note,
                                 [](const ObjectInfo& /*file*/) {});
  return newest;
}

std::string NextTime(const Place& place, const Config& config, const std::string& newest_time) {
  std::string now = TimeText(place.services.clock.NowMs(), config.IsUtc());
  if (now > newest_time) return now;
  if (const std::optional<std::int64_t> newest_ms = TimeMs(newest_time, true))
    return TimeText(*newest_ms + 1, true);
  throw Error(ErrorCode::kCorrupt,
              {.what = fmt::format("the timeline has the instant {}, which is no time", newest_time),
               .where = place.location});
}

}  // namespace lochan::hudi
