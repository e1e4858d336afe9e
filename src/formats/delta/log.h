// Reads a table's `_delta_log`: single commits, and the state at a version. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/delta/log_listing.h"
#include "formats/delta/log_state.h"
#include "lochan/error.h"
#include "table/format.h"

namespace lochan::delta {

// A state, and a way to tell that the log is still the one that it came from.
struct LogPosition {
  LogState state;
  // The file that made the version, and its first bytes. They hold a time and random ids, so a table that is
  // made anew in the same place has other ones.
  std::string anchor_location = {};
  std::string anchor_bytes = {};
};

class Log {
 public:
  Log(const Services& services, std::string table) : services_(services), table_(std::move(table)) {}

  const std::string& TableLocation() const { return table_; }
  LogListing List(std::int64_t first_version = 0) const {
    return ListLog(services_.store, table_, first_version);
  }

  // Null if there is no such commit.
  std::shared_ptr<const Actions> FindCommit(std::int64_t version) const;
  // Throws kCorrupt if there is no such commit.
  std::shared_ptr<const Actions> ReadCommit(std::int64_t version) const;

  // The listed commits from `first` to `last`, oldest first, each with its version and its file. Reads ahead.
  using CommitVisitor = std::function<void(std::int64_t, const ObjectInfo&, const Actions&)>;
  void VisitCommits(const LogListing& listing, std::int64_t first, std::int64_t last,
                    const CommitVisitor& visit) const;

  // From the newest checkpoint that can be read, or else from the first commit. Throws, naming the file, if
  // one that is needed is missing, damaged or at odds with a checksum file.
  LogPosition Load(const LogListing& listing, std::int64_t version) const;
  // The same from a listing of only the log's end. Nullopt if no checkpoint there serves.
  std::optional<LogPosition> LoadFromCheckpoint(const LogListing& end, std::int64_t version) const;
  // The same for the newest version, listing only from where `_last_checkpoint` points if that is enough.
  // Nullopt if there is no table.
  std::optional<LogPosition> LoadLatest() const;
  // Moves `position` on by the commits that follow it. False if it should be loaded afresh instead.
  [[nodiscard]] bool Advance(LogPosition& position) const;
  // Whether the file that made this version is still there.
  bool StillHolds(const LogPosition& position) const;
  // Makes a visit of the state's live files fail, naming the file at fault, unless they add up to `totals`.
  void Expect(LogState& state, const LiveTotals& totals) const;

 private:
  // Where a replay begins.
  struct Start {
    LogPosition position;
    // Why a checkpoint was passed over: the cause to report if the commits cannot stand in for it.
    std::optional<Error> obstacle = {};
    std::int64_t obstacle_version = kBeforeFirstVersion;
  };

  std::optional<LogPosition> LoadLatest(const std::optional<std::string>& pointer) const;
  Start FindStart(const LogListing& listing, std::int64_t version) const;
  LogPosition Replay(Start start, const LogListing& listing, std::int64_t version) const;
  // By version.
  using CommitTexts = std::map<std::int64_t, std::optional<std::string>>;

  using Checks = std::vector<std::function<bool()>>;

  // That the log ends with this state.
  Checks EndChecks(const LogState& state) const;
  // Makes all of them, side by side on a remote store.
  bool AllPass(const Checks& checks) const;
  std::size_t ReadersAtOnce() const;
  // The commits that follow `position`, up to `version`, as many as the store reads at once.
  CommitTexts ReadAhead(const LogPosition& position, std::int64_t version) const;
  bool ApplyNext(LogPosition& position) const;
  bool Apply(LogPosition& position, const std::optional<std::string>& text) const;
  bool ApplyCompaction(LogPosition& position, const LogListing& listing, std::int64_t version) const;
  void Anchor(LogPosition& position, const LogListing& listing, const ObjectInfo& stand_in) const;
  void Verify(LogState& state) const;
  Error Blame(std::int64_t version) const;
  std::string ReadStart(const std::string& location, std::size_t size) const;
  Error Gap(const Start& start, const LogListing& listing, std::int64_t version) const;
  Error MissingCommit(std::int64_t version, std::string_view remark = "") const;

  Services services_;
  std::string table_;
};

}  // namespace lochan::delta
