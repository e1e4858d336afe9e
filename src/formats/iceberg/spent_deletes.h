// The delete files of a snapshot that apply to no data file once a change has followed it. Immutable.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include "formats/iceberg/iceberg_snapshot.h"

namespace lochan::iceberg {

class SpentDeletes {
 public:
  // Plans a scan of the whole snapshot, if that has any delete file.
  SpentDeletes(const IcebergSnapshot& snapshot, const Change& change);

  std::int64_t Count() const { return std::ssize(spent_); }
  bool Holds(const ManifestEntry& entry) const { return spent_.contains(Identity(entry)); }

 private:
  static std::pair<std::string, std::int64_t> Identity(const ManifestEntry& entry) {
    return {entry.file.key, entry.vector ? entry.vector->offset : 0};
  }

  std::set<std::pair<std::string, std::int64_t>> spent_;
};

}  // namespace lochan::iceberg
