#include "commands/pipelines/streams/landing_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "commands/load/find_files.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

// Listing takes no more than one part in this many of an idle stream's time.
constexpr std::int64_t kIdleShare = 50;
// Stores charge for each listing.
constexpr std::int64_t kRemotePauseMs = 1000;
constexpr std::int64_t kNapMs = 50;
constexpr std::size_t kMaxWarnings = 20;

// What browsers, FTP clients and Hadoop call a file until it is whole.
bool HasPassingName(const std::string& name) {
  return std::ranges::any_of(
      std::array{".tmp", ".part", ".partial", ".filepart", ".crdownload", "._COPYING_"},
      [&](const char* ending) { return name.ends_with(ending); });
}

// Linux refuses a read lease on such a file. It tells only the file's owner, and only of this machine.
bool IsOpenForWriting(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  // A writer that came during the lease would otherwise end this process with SIGIO.
  const bool is_open =
      fcntl(file, F_SETSIG, SIGURG) == 0 && fcntl(file, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
  close(file);
  return is_open;
}

}  // namespace

void LandingFolder::Look(Context& context, const std::string& table_location, const IsTaken& is_taken) {
  context.gate.AdmitPath(source_);
  if (options_.pattern) context.gate.AdmitPath(JoinLocation(source_, *options_.pattern));
  std::error_code no_such_folder;
  const auto changed = std::filesystem::last_write_time(source_, no_such_folder);
  auto& clock = context.services.clock;
  if (std::exchange(folder_changed_, changed) == changed && clock.NowMs() < next_look_ms_) return;

  const std::int64_t wait_ms = List(context, table_location, is_taken);
  if (is_first_look_ && wait_ms > 0) {
    for (std::int64_t slept_ms = 0; slept_ms < wait_ms; slept_ms += kNapMs) {
      context.cancellation.ThrowIfRequested();
      clock.SleepMs(kNapMs);
    }
    List(context, table_location, is_taken);
  }
  is_first_look_ = false;
}

std::int64_t LandingFolder::List(Context& context, const std::string& table_location,
                                 const IsTaken& is_taken) {
  const std::int64_t started_ms = context.services.clock.NowMs();
  load::Arrivals found = load::ListArrivals(context, source_, options_, table_location);
  const std::int64_t now_ms = context.services.clock.NowMs();
  for (const std::string& name : found.passed_over) {
    if (!HasPassingName(name))
      WarnOnce(context, "passed over " + name + ": by its name, not a kind of file that this stream reads");
  }
  waiting_.clear();
  std::int64_t wait_ms = 0;
  for (load::SourceFile& file : found.files) {
    if (file.size_bytes == 0 || HasPassingName(file.name) || is_taken(file)) continue;
    // An object appears whole. A time far ahead was set on purpose, or by another machine's clock.
    const bool is_local = !IsRemote(file.path);
    const std::int64_t age_ms = now_ms - file.modified_ms;
    if (is_local && std::abs(age_ms) < min_age_ms_) {
      wait_ms = std::max(wait_ms, min_age_ms_ - age_ms);
    } else if (is_local && IsOpenForWriting(file.path)) {
      if (is_first_look_) WarnOnce(context, file.name + " must wait, as it is still open for writing");
    } else {
      waiting_.push_back(std::move(file));
    }
  }
  const std::int64_t pause_ms =
      std::max((now_ms - started_ms) * kIdleShare, IsRemote(source_) ? kRemotePauseMs : 0);
  next_look_ms_ = now_ms + (wait_ms > 0 ? std::min(wait_ms, pause_ms) : pause_ms);
  return wait_ms;
}

const std::vector<load::SourceFile>& LandingFolder::Waiting(const IsTaken& is_taken) {
  std::erase_if(waiting_, is_taken);
  return waiting_;
}

void LandingFolder::WarnOnce(Context& context, const std::string& warning) {
  if (warned_.size() < kMaxWarnings && warned_.insert(warning).second) context.sink.Warning(warning);
}

}  // namespace lochan::commands
