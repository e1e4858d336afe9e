// Keeps the tables that were used last open, so that a later statement reads only their new commits.
// Thread-safe.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "table/table.h"

namespace lochan {

struct SeenTable {
  std::shared_ptr<Table> table;
  std::shared_ptr<const Snapshot> snapshot = {};
};

class OpenTables {
 public:
  // The table that is kept under `key`, with its latest snapshot, unless it has been dropped or replaced.
  // Else the one that `open` gives, with none.
  SeenTable Get(const std::string& key, const std::function<std::shared_ptr<Table>()>& open);

 private:
  using Entry = std::pair<std::string, std::shared_ptr<Table>>;

  std::shared_ptr<Table> Take(const std::string& key);

  std::mutex mutex_;
  std::list<Entry> recent_first_;
};

}  // namespace lochan
