// Which files a table has loaded. One thread at a time.
//
// Before its commit, a load writes a record under TABLE/_lochan/, at the first free number after the one that
// the table has committed; the commit then names that number. A record that no commit names, left by a load
// that crashed or lost a race, means nothing.
//
// A record lists files and points to an older record for the rest. It takes in older records that are not
// much larger than itself, so the chain for n files is log n long and each file is written again log n times.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "commands/table_write.h"

namespace lochan::commands::load {

struct LoadedFile {
  std::string stamp;
  std::string checksum;
};
using LoadedFiles = std::map<std::string, LoadedFile>;  // By path.

class Progress {
 public:
  // Of a table that does not exist yet.
  Progress() = default;
  Progress(ObjectStore& store, const OpenTable& table);

  // Null if the file was never loaded.
  const LoadedFile* Find(const std::string& path) const;
  // The columns whose types a load chose.
  const std::set<std::string>& InferredColumns() const { return inferred_columns_; }

  // Commits `write` together with a record of what it adds. Throws kConflict if another load came first.
  void Commit(Context& context, TableWrite& write, LoadedFiles files,
              std::set<std::string> inferred_columns) const;

 private:
  struct Record {
    std::int64_t sequence = 0;
    LoadedFiles files = {};
  };

  std::vector<Record> chain_;  // Newest first.
  std::set<std::string> inferred_columns_;
};

}  // namespace lochan::commands::load
