#include "formats/hudi/listing.h"

#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "formats/hudi/names.h"

namespace lochan::hudi {

Listing ListFolders(const Place& place) {
  ObjectStore& store = place.services.store;
  const std::string meta = "/" + std::string(kMetaFolder) + "/";
  Listing listing;
  std::mutex mutex;
  const auto take = [&](const ObjectInfo& file) {
    const std::string_view name = FileName(file.location);
    const std::scoped_lock lock(mutex);
    if (const std::size_t end = file.location.find(meta, place.location.size()); end != std::string::npos) {
      listing.other_tables.insert(file.location.substr(0, end));
    } else if (name.starts_with(kPartitionMarker)) {
      listing.partition_markers.push_back(file);
    } else if (ParseFileName(name)) {
      listing.files[file.location] = file.size_bytes;
    }
  };
  store.List(place.location, ListDepth::kChildren, take);
  std::vector<std::string> folders;
  // No partition lies within another.
  if (listing.partition_markers.empty()) {
    store.ListFolders(place.location, [&](const std::string& folder) {
      if (FileName(folder) != kMetaFolder && FileName(folder) != "_delta_log") folders.push_back(folder);
    });
  }
  ParallelFor(
      folders.size(), [&](std::size_t i) { store.List(folders[i], ListDepth::kDescendants, take); },
      store.Concurrency(place.location));
  for (const std::string& other : listing.other_tables) {
    std::erase_if(listing.files, [&](const auto& file) { return file.first.starts_with(other + '/'); });
    std::erase_if(listing.partition_markers,
                  [&](const ObjectInfo& file) { return file.location.starts_with(other + '/'); });
  }
  std::ranges::sort(listing.partition_markers, {}, &ObjectInfo::location);
  for (const ObjectInfo& marker : listing.partition_markers)
    listing.partitions.insert(place.FolderOf(marker.location));
  return listing;
}

}  // namespace lochan::hudi
