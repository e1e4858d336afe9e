// Finds where a table's metadata tells of some files, and wipes that out. A file's statistics, partition and
// path can hold its values. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <unordered_set>

#include "table/reachability.h"
#include "table/snapshot.h"

namespace lochan {

using Locations = std::unordered_set<std::string>;

struct Mention {
  DataFile file;  // With whatever statistics the metadata has. It may no longer exist.
  FileRole role = FileRole::kData;
  std::shared_ptr<const Snapshot> columns;  // By which `file` is described, and can be read.
};

struct Traces {
  // These must expire. One that is the head of a ref first needs a successor: see Change::forgets.
  std::set<VersionId> versions;
  // These may tell of the files, or of their rows.
  Locations delete_files = {};
};

// A Format that can do so. `state` stands for the whole table, as in CanExpire.
class CanForget {
 public:
  virtual ~CanForget() = default;

  // Each file of rows that the kept metadata names, even as removed: under the columns of `state` if those
  // can read it, and under those of its time unless KeepsEveryName. May repeat one, with fewer statistics.
  virtual void VisitMentions(const std::shared_ptr<const Snapshot>& state,
                             const std::function<void(Mention)>& visit) const = 0;
  // In these two, `files` are spelled as VisitMentions has them, and are at least one.
  // The files that may hold their rows as those were before an update, as far as they can be done away with.
  virtual Locations EarlierForms(const Snapshot& state, const Locations& files) const = 0;
  virtual Traces TracesOf(const Snapshot& state, const Locations& files) const = 0;
  // Deletes the metadata that still tells of versions that expired with ExpiryRules::forgets. It can be
  // repeated, and finishes what a crash cut short.
  virtual void Forget(const Snapshot& state) const = 0;
};

}  // namespace lochan
