// Changes that a table's own files do not tell, such as those of an UPDATE that copied other rows, written to
// scratch files for as long as a URL lasts. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/site.h"

namespace lochan::server {

class ChangeFiles {
 public:
  // The first version of a range, as the recipient and the table know it.
  struct Start {
    std::int64_t number = 0;
    VersionId id{};
  };

  // Its files go with it.
  struct Batch {
    Batch() = default;
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch();

    std::string folder;
    Start start;
    std::multimap<VersionId, DataFile> files;  // With the table's columns, and the kind of each change.
    std::int64_t size_bytes = 0;
    std::int64_t expires_ms = 0;
  };

  explicit ChangeFiles(Site& site) : site_(site) {}

  // Both ends are included. `origin` differs if the files that they come from do, as after an ERASE.
  std::shared_ptr<const Batch> Of(const Subject& table, const Snapshot& columns, const std::string& origin,
                                  Start first, VersionId last);
  // The one that has that file, or null.
  std::shared_ptr<const Batch> Find(const std::string& location);
  void Delete(const Batch& batch);
  void DeleteExpired();

 private:
  std::shared_ptr<const Batch> Write(const std::string& query, Start start);

  Site& site_;
  std::mutex writing_mutex_;  // One query runs at a time.
  std::mutex mutex_;
  std::multimap<std::string, std::shared_ptr<const Batch>> batches_;
};

}  // namespace lochan::server
