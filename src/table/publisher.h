// The last step of a commit: the one atomic write that makes it visible.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace lochan {

// A change in a format's own terms, bound to the state that it was prepared against.
class PreparedCommit {
 public:
  virtual ~PreparedCommit() = default;

  // Deletes the metadata files that were written for this attempt. Called only when it surely did not land.
  virtual void Discard() = 0;
  // Upkeep once it has landed, such as a checkpoint. A failure here does not fail the commit.
  virtual void AfterPublish() = 0;
  // What the format counted as it prepared the commit, under the names of Iceberg's summaries.
  virtual std::map<std::string, std::string> Counts() const { return {}; }
  // What else it did, of which the user should hear. Asked after AfterPublish.
  virtual std::vector<std::string> Notices() const { return {}; }
};

enum class PublishResult : std::uint8_t { kPublished, kConflict };

// A catalog, or a format's own log. Thread-safe.
class Publisher {
 public:
  virtual ~Publisher() = default;

  // Lands all of `commits` or none of them. Returns kConflict if another writer got there first.
  // Throws kCommitUnknown if they may have landed; after any other error they have not.
  [[nodiscard]] virtual PublishResult Publish(std::span<PreparedCommit* const> commits) = 0;
};

}  // namespace lochan
