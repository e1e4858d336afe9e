// A table's active timeline, from the names of its files. Plain values.
//
// An instant is requested, then inflight, then completed, with a file for each state. A data file counts once
// the instant in its name has completed. Instants before the first active commit have been archived.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/hudi/config.h"

namespace lochan::hudi {

inline constexpr const char* kCommit = "commit";
inline constexpr const char* kDeltaCommit = "deltacommit";
inline constexpr const char* kReplaceCommit = "replacecommit";
inline constexpr const char* kClean = "clean";

// Whether a completed instant of this kind is a version.
bool IsCommitAction(std::string_view action);

struct Instant {
  std::string time;
  // Empty while it is pending. Version 6 records none, so there it is `time`.
  std::string completion = {};
  std::string action = {};
  std::optional<ObjectInfo> requested = {};
  std::optional<ObjectInfo> inflight = {};
  std::optional<ObjectInfo> completed = {};

  VersionId Version() const { return VersionId{std::stoll(time)}; }
  std::vector<ObjectInfo> Files() const;

  // The names of its files, in version 9.
  std::string RequestedName() const;
  std::string InflightName() const;
  std::string CompletedName() const;
};

// The place of a commit in Timeline::commits.
using Rank = std::ptrdiff_t;
inline constexpr Rank kArchived = -1;

struct Timeline {
  std::vector<Instant> commits;  // In the order in which they completed.
  std::vector<Instant> others;   // Cleans, rollbacks, savepoints and the like.
  std::vector<Instant> pending;
  // The latest that any file's name has.
  std::string newest_time;

  // As it was at one moment, though writers and archivers are at work. It takes one listing if that finds it
  // as `known`, and else at least two.
  static Timeline Read(const Place& place, const Config& config, const Timeline* known = nullptr);
  // The instants from `time` on, in one listing.
  static Timeline ReadFrom(const Place& place, const Config& config, const std::string& time);

  Rank Last() const { return std::ssize(commits) - 1; }
  std::string LastTime() const { return commits.empty() ? "" : commits.back().time; }
  const std::string& FirstActive() const { return first_active_; }
  // Nullopt unless an instant with this time has committed.
  std::optional<Rank> RankOf(const std::string& time) const;
  const Instant* FindPending(const std::string& time) const;
  bool HasSavepoint() const;
  bool operator==(const Timeline& other) const;

 private:
  using Files = std::map<std::string, ObjectInfo, std::less<>>;  // By name.

  // In one listing, which looks only at the files that `known` lacks.
  static Timeline ReadAgain(const Place& place, const Config& config, const Timeline& known);
  static Timeline Of(Files files);
  void Index();
  std::vector<std::string> CompletedUpTo(const std::string& time) const;

  std::shared_ptr<const Files> files_ = std::make_shared<const Files>();
  std::map<std::string, Rank> ranks_;
  std::string first_active_;
};

std::string TimelineLocation(const Place& place, const Config& config, std::string_view name);
// The latest that the name of any file has, in one listing.
std::string NewestTime(const Place& place, const Config& config);
// Now, or else just after `newest_time`.
std::string NextTime(const Place& place, const Config& config, const std::string& newest_time);

}  // namespace lochan::hudi
