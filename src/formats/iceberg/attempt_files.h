// The metadata and delete files of one attempt to commit. For one thread.
//
// Files wait in memory, up to a limit, until the attempt is known to meet its requirements. So losing a race
// costs no writes, and the writers that lose do not slow the one that wins.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "storage/object_store.h"

namespace lochan::iceberg {

class AttemptFiles {
 public:
  explicit AttemptFiles(ObjectStore& store) : store_(store) {}

  // No file has had this location.
  void Add(std::string location, std::string bytes);
  // For a new file that the caller writes itself.
  void Reserve(std::string location) { written_.push_back(std::move(location)); }
  // Writes those that wait, in the order in which they came. Never throws kCommitUnknown.
  void Flush();
  // Deletes whatever was written.
  void Discard();

 private:
  ObjectStore& store_;
  std::vector<std::pair<std::string, std::string>> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::vector<std::string> written_;
};

}  // namespace lochan::iceberg
