// One table's folder, and what has been read there that cannot change. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "storage/location.h"
#include "table/format.h"

namespace lochan::datafile {
struct FileSummary;
}

namespace lochan::hudi {

struct CommitRecord;

inline constexpr std::string_view kMetaFolder = ".hoodie";
// A folder is a partition if it has a file whose name starts so.
inline constexpr std::string_view kPartitionMarker = ".hoodie_partition_metadata";

// By location. It starts afresh when it is full, and forgets what has long gone unused.
template <typename Held>
class ReadCache {
 public:
  template <typename Read>
  std::shared_ptr<const Held> Get(const std::string& location, const Read& read) {
    std::unique_lock lock(mutex_);
    if (const auto known = held_.find(location); known != held_.end()) return known->second;
    const auto aged = aged_.extract(location);
    lock.unlock();
    auto held = aged ? aged.mapped() : std::make_shared<const Held>(read());
    lock.lock();
    if (held_.size() == kMaxHeld) held_.clear();
    return held_[location] = std::move(held);
  }

  // For each change of the timeline that is seen.
  void Age() {
    const std::scoped_lock lock(mutex_);
    if (++changes_ % kChangesPerAge == 0) aged_ = std::exchange(held_, {});
  }

 private:
  static constexpr std::size_t kMaxHeld = 10'000;
  static constexpr std::size_t kChangesPerAge = 128;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Held>> held_;
  std::map<std::string, std::shared_ptr<const Held>> aged_;  // Not asked for in this age.
  std::size_t changes_ = 0;
};

struct Place {
  Place(const Services& used, std::string folder) : services(used), location(std::move(folder)) {}

  std::string At(std::string_view path) const {
    return path.empty() ? location : JoinLocation(location, path);
  }
  std::string At(std::string_view folder, std::string_view name) const {
    return JoinLocation(At(folder), name);
  }
  std::string Meta(std::string_view path) const { return At(kMetaFolder, path); }
  // Of a file in the table's folder.
  std::string PathOf(const std::string& file) const { return file.substr(JoinLocation(location, "").size()); }
  std::string FolderOf(const std::string& file) const {
    const std::string path = PathOf(file);
    return path.substr(0, path.find('/') == std::string::npos ? 0 : path.rfind('/'));
  }

  // With the checksum that Hadoop may have put beside it, which would condemn the next file of that name.
  void Delete(const std::string& file) const {
    DeleteChecksum(file);
    services.store.Delete(file);
  }
  void DeleteChecksum(const std::string& file) const {
    if (const auto checksum = HadoopChecksumLocation(file)) services.store.Delete(*checksum);
  }
  // For a file whose coming is no commit.
  PutResult Put(const std::string& file, std::string_view bytes, PutMode mode = PutMode::kOverwrite) const {
    try {
      return services.store.Put(file, bytes, mode);
    } catch (const Error& error) {
      throw WithoutDoubt(error);
    }
  }

  const Services services;
  const std::string location;
  mutable std::mutex turn;  // For the table's lock, so that the threads of one process need not poll.
  mutable ReadCache<CommitRecord> commits;
  mutable ReadCache<datafile::FileSummary> footers;
};

}  // namespace lochan::hudi
