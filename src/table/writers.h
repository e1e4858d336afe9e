// The ability of a Snapshot to name the loaders whose progress it keeps. Thread-safe.
#pragma once

#include <string>
#include <vector>

namespace lochan {

class ListsWriters {
 public:
  virtual ~ListsWriters() = default;

  // Those for which Snapshot::WriterSequence has an answer, without the format's own records.
  virtual std::vector<std::string> Writers() const = 0;
};

}  // namespace lochan
