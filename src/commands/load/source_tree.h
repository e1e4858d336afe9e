// The folders and files that a load looks through, on the disk or in an object store. For one thread.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/object_store.h"

namespace lochan::commands::load {

// Absolute, and free of links and of other spellings. It need not exist.
std::filesystem::path RealPath(const std::filesystem::path& path);

// Asks a store about each place only once.
class SourceTree {
 public:
  using Path = std::filesystem::path;

  explicit SourceTree(ObjectStore& store) : store_(store) {}

  bool IsFile(const Path& path);
  bool IsFolder(const Path& path);
  // It may also be a pipe or a device.
  bool Exists(const Path& path);
  // Sorted.
  std::vector<Path> Children(const Path& folder);
  // Nullopt unless it is a file in an object store.
  std::optional<ObjectInfo> ObjectAt(const Path& path);

 private:
  // By location. A folder has no ObjectInfo.
  using Listing = std::map<std::string, std::optional<ObjectInfo>>;

  const Listing& ListingOf(const std::string& folder);
  // Null unless the folder that holds `path` has been listed.
  const Listing* Siblings(const Path& path) const;

  ObjectStore& store_;
  std::map<std::string, Listing> listings_;
  Listing looked_at_;
};

}  // namespace lochan::commands::load
