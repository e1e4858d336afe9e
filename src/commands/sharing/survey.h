// What a table's files would show to a reader who has only them and a Delta schema.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "base/cancellation.h"
#include "base/lru_cache.h"
#include "commands/mirrors/footers.h"
#include "governance/warden.h"

namespace lochan::commands {

struct Survey {
  std::string obstacle = {};  // Why no such reader could get the right rows. Empty if one can.
  bool has_deletes = false;
  bool defies_names = false;  // As in FileTraits.
  bool defies_ids = false;
  bool defies_stored_names = false;  // As in Footers.
  bool has_narrower_types = false;   // Which every reader widens.
  bool needs_widening = false;       // Which not every reader does.
  bool holds_dropped_columns = false;
  std::set<FieldId> only_in_partitions = {};
  // The partition columns for which some file has no value that the protocol can carry.
  std::set<FieldId> unfit_partitions = {};
  FileTotals totals = {};
  bool has_borrowed_files = false;

  void Add(const Survey& other);
};

// Whoever writes to a table can make it name any file. So only those are handed out that lie in its folder,
// or in one that it was given and that no policy guards. For one thread.
class FileCheck {
 public:
  FileCheck(const governance::Warden& warden, Subject table)
      : stranger_(warden.For("")), table_(std::move(table)) {}

  const Subject& GetTable() const { return table_; }
  bool HasPassedOthers() const { return !passed_.empty(); }

  // These throw kDenied.
  void Require(const std::string& location);
  void Require(const ScanTask& task);

 private:
  const governance::Warden stranger_;
  const Subject table_;
  std::set<std::string> passed_;
};

using TaskSource = std::function<void(const std::function<void(ScanTask)>&)>;

// Reads each file's footer, and remembers what it found. Thread-safe.
class Surveyor {
 public:
  Surveyor(ObjectStore& store, const Cancellation& cancellation)
      : store_(store), cancellation_(cancellation) {}

  // Both put each file to the check first.
  std::shared_ptr<const Survey> Of(const Snapshot& snapshot, FileCheck& check);
  // Of some tasks in the columns of a snapshot.
  Survey Of(const Snapshot& columns, const TaskSource& tasks, FileCheck& check);

 private:
  Survey OfFooter(const Snapshot& columns, const std::string& columns_key, DataFile file);

  static constexpr std::size_t kCacheBytes = std::size_t{64} << 20;

  ObjectStore& store_;
  const Cancellation& cancellation_;
  LruCache<Survey> known_{kCacheBytes};
};

// Differs between snapshots whose files are read differently.
std::string ColumnsKey(const Snapshot& snapshot);

}  // namespace lochan::commands
