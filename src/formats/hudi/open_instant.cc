#include "formats/hudi/open_instant.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <ranges>
#include <utility>

#include "base/process.h"
#include "formats/hudi/table_lock.h"

namespace lochan::hudi {
namespace {

// Hudi takes a writer for dead after two minutes.
constexpr std::chrono::seconds kHeartbeat(30);

std::string MarkerFolder(const Place& place, const std::string& time) { return place.Meta(".temp/" + time); }

void Beat(const std::stop_token& stop, const Place& place, const std::string& file) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, kHeartbeat, [&] { return stop.stop_requested(); })) {
    try {
      place.Put(file, ProcessMark());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Complete finds out if it mattered.
    }
  }
}

}  // namespace

std::string HeartbeatOf(const Place& place, const std::string& time) {
  return place.Meta(".heartbeat/" + time);
}

void DeleteTraces(const Place& place, const std::string& time) {
  ObjectStore& store = place.services.store;
  std::vector<std::string> markers;
  store.ListAll(MarkerFolder(place, time), [&](const ObjectInfo& file) { markers.push_back(file.location); });
  store.DeleteAll(markers);
  store.RemoveEmptyFolders(MarkerFolder(place, time));
  place.Delete(HeartbeatOf(place, time));
}

OpenInstant::OpenInstant(std::shared_ptr<const Place> place, Config config, bool is_of_new_table)
    : place_(std::move(place)), config_(std::move(config)), is_of_new_table_(is_of_new_table) {}

OpenInstant::~OpenInstant() {
  heart_ = {};
  if (stage_ != Stage::kPending || is_in_doubt_) return;
  try {
    DeleteFilesBut({});
    for (const std::string& file : std::views::reverse(timeline_files_)) place_->services.store.Delete(file);
    DeleteTraces(*place_, instant_.time);
    if (is_of_new_table_) place_->services.store.RemoveEmptyFolders(place_->location);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): another writer rolls it back.
  }
}

// The table's lock comes before `mutex_`, as it does in a commit.
std::string OpenInstant::Time() {
  std::unique_lock opening(opening_, std::defer_lock);
  std::optional<TableLock> lock;
  if (!is_of_new_table_ && IsUnseen()) {
    opening.lock();
    if (IsUnseen()) lock.emplace(*place_);
  }
  const std::scoped_lock guard(mutex_);
  if (stage_ == Stage::kUnseen) Open(NewestTime(*place_, config_));
  return instant_.time;
}

bool OpenInstant::IsUnseen() const {
  const std::scoped_lock lock(mutex_);
  return stage_ == Stage::kUnseen;
}

void OpenInstant::Open(const std::string& newest_time) {
  instant_ = {.time = newest_time, .action = config_.HasLogs() ? kDeltaCommit : kCommit};
  // Only the makers of one table can meet here, since they have no lock yet.
  do {
    instant_.time = NextTime(*place_, config_, instant_.time);
    place_->Put(HeartbeatOf(*place_, instant_.time), ProcessMark());
  } while (place_->Put(At(instant_.RequestedName()), "", PutMode::kCreate) == PutResult::kAlreadyExists);
  stage_ = Stage::kPending;
  timeline_files_ = {At(instant_.RequestedName()), At(instant_.InflightName())};
  place_->Put(timeline_files_.back(), "");
  heart_ = std::jthread(Beat, std::cref(*place_), HeartbeatOf(*place_, instant_.time));
}

std::string OpenInstant::NewFile(const std::string& folder, GroupFileName name) {
  name.time = Time();
  std::unique_lock lock(mutex_);
  name.token = fmt::format("{}-0-0", file_count_++);
  if (name.IsLog()) name.log_version = ++log_counts_[place_->At(folder, name.group)];
  const std::string location = *files_.insert(place_->At(folder, name.Text())).first;
  lock.unlock();
  place_->Put(JoinLocation(MarkerFolder(*place_, name.time), place_->PathOf(location) + ".marker.CREATE"),
              "");
  return location;
}

bool OpenInstant::Owns(const std::string& location) const {
  const std::scoped_lock lock(mutex_);
  return files_.contains(location);
}

void OpenInstant::DeleteFilesBut(const std::set<std::string>& kept) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> others;
  std::ranges::set_difference(files_, kept, std::back_inserter(others));
  place_->services.store.DeleteAll(others);
  for (const std::string& file : others) files_.erase(file);
}

void OpenInstant::Complete(TableLock& lock, const Timeline& timeline, const std::string& action,
                           const std::string& record) {
  const std::scoped_lock guard(mutex_);
  if (stage_ == Stage::kUnseen) {
    Open(timeline.newest_time);
  } else if (const Instant* seen = timeline.FindPending(instant_.time);
             !is_of_new_table_ && (seen == nullptr || !seen->inflight)) {
    throw Error(ErrorCode::kConflict,
                {.what = "conflict: another writer took this write for dead, and rolled it back",
                 .where = place_->location,
                 .next = "nothing was committed; run the statement again"});
  }
  // What a write does to groups is known only at its end. A file of the first action must not outlive the
  // commit, or Hudi would roll that action back, and take these files with it.
  if (instant_.action != action) {
    const Instant next{.time = instant_.time, .action = action};
    for (const std::string& name : {next.RequestedName(), next.InflightName()})
      place_->Put(timeline_files_.emplace_back(At(name)), "");
    for (const std::string& name : {instant_.InflightName(), instant_.RequestedName()})
      place_->services.store.Delete(At(name));
    instant_.action = action;
  }
  // Two tries must make one file.
  if (instant_.completion.empty() || instant_.completion < timeline.newest_time)
    instant_.completion = NextTime(*place_, config_, std::max(timeline.newest_time, instant_.time));
  lock.Extend();
  try {
    WriteSurely([&] {
      place_->services.store.Put(timeline_files_.emplace_back(At(instant_.CompletedName())), record,
                                 PutMode::kCreate);
    });
  } catch (const Error& error) {
    if (is_of_new_table_) throw WithoutDoubt(error);
    if (error.Code() == ErrorCode::kCommitUnknown) SetInDoubt();
    throw;
  }
}

void OpenInstant::SetInDoubt() {
  const std::scoped_lock lock(mutex_);
  is_in_doubt_ = true;
  heart_ = {};
}

bool OpenInstant::IsInDoubt() const {
  const std::scoped_lock lock(mutex_);
  return is_in_doubt_;
}

void OpenInstant::Close() {
  const std::scoped_lock lock(mutex_);
  stage_ = Stage::kLanded;
  is_in_doubt_ = false;
  heart_ = {};
}

bool OpenInstant::IsOver() const {
  const std::scoped_lock lock(mutex_);
  return stage_ == Stage::kLanded || is_in_doubt_;
}

void WriteSurely(const std::function<void()>& write) {
  try {
    write();
  } catch (const Error& first) {
    if (first.Code() != ErrorCode::kCommitUnknown) throw;
    try {
      write();
    } catch (const Error&) {
      throw Error(first);
    }
  }
}

}  // namespace lochan::hudi
