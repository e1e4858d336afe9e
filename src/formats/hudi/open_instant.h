// The instant of one write, from before its first file to its completion. Thread-safe.
//
// Every file that bears the time of a completed instant counts. So the instant is on the timeline, with a
// marker for each file, before that file is begun; the files that the commit leaves out are deleted before it
// completes; and if it is destroyed while still pending it takes everything back. A heartbeat tells others
// not to do that meanwhile.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "formats/hudi/names.h"
#include "formats/hudi/timeline.h"

namespace lochan::hudi {

class TableLock;

std::string HeartbeatOf(const Place& place, const std::string& time);
// Deletes the heartbeat and the markers of an instant.
void DeleteTraces(const Place& place, const std::string& time);

class OpenInstant {
 public:
  // Writes nothing yet.
  OpenInstant(std::shared_ptr<const Place> place, Config config, bool is_of_new_table);
  ~OpenInstant();

  // These two put it on the timeline if it is not there yet.
  std::string Time();
  // Gives `name` its time and a token that is its number, and returns its location.
  std::string NewFile(const std::string& folder, GroupFileName name);

  bool Owns(const std::string& location) const;
  void DeleteFilesBut(const std::set<std::string>& kept);

  // With the table's lock, under which `timeline` was read. Throws kConflict if it has been rolled back, and
  // kCommitUnknown if it may have completed; it may then be called again.
  void Complete(TableLock& lock, const Timeline& timeline, const std::string& action,
                const std::string& record);
  // It is then never taken back by this process.
  void SetInDoubt();
  bool IsInDoubt() const;
  // It has landed.
  void Close();
  bool IsOver() const;

 private:
  enum class Stage : std::uint8_t { kUnseen, kPending, kLanded };

  bool IsUnseen() const;
  void Open(const std::string& newest_time);
  std::string At(const std::string& name) const { return TimelineLocation(*place_, config_, name); }

  const std::shared_ptr<const Place> place_;
  const Config config_;
  const bool is_of_new_table_;
  std::mutex opening_;  // So that only one of its threads asks for the table's lock.
  mutable std::recursive_mutex mutex_;
  Stage stage_ = Stage::kUnseen;
  bool is_in_doubt_ = false;
  Instant instant_;
  std::set<std::string> files_;
  std::int64_t file_count_ = 0;
  std::map<std::string, std::int64_t> log_counts_;  // By group.
  std::vector<std::string> timeline_files_;         // That it may have made, oldest first.
  std::jthread heart_;
};

// Writes the file that commits. If no answer comes it asks again, and throws kCommitUnknown if that fails
// too.
void WriteSurely(const std::function<void()>& write);

}  // namespace lochan::hudi
