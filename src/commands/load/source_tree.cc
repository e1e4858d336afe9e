#include "commands/load/source_tree.h"

#include <algorithm>

#include "storage/location.h"

namespace lochan::commands::load {

namespace fs = std::filesystem;

fs::path RealPath(const fs::path& path) {
  return IsRemote(path.native()) ? fs::path(CanonicalLocation(path.native()))
                                 : fs::weakly_canonical(fs::absolute(path));
}

bool SourceTree::IsFile(const Path& path) {
  return IsRemote(path.native()) ? ObjectAt(path).has_value() : fs::is_regular_file(path);
}

bool SourceTree::IsFolder(const Path& path) {
  if (!IsRemote(path.native())) return fs::is_directory(path);
  if (const Listing* siblings = Siblings(path)) return siblings->contains(path) && !siblings->at(path);
  try {
    // An empty object may only mark a folder.
    if (ObjectAt(path).value_or(ObjectInfo()).size_bytes > 0) return false;
  } catch (const Error& error) {
    // A user who may read all that is in a folder may not be allowed to ask for a file of its name.
    if (error.Code() != ErrorCode::kIo || ListingOf(path).empty()) throw;
    looked_at_[path] = std::nullopt;
  }
  return !ListingOf(path).empty();
}

bool SourceTree::Exists(const Path& path) {
  return IsRemote(path.native()) ? IsFolder(path) || IsFile(path) : fs::exists(path);
}

std::vector<fs::path> SourceTree::Children(const Path& folder) {
  std::vector<Path> children;
  if (IsRemote(folder.native())) {
    for (const auto& [location, object] : ListingOf(folder)) children.emplace_back(location);
  } else {
    for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder))
      children.push_back(folder / entry.path().filename());
  }
  std::ranges::sort(children);
  return children;
}

std::optional<ObjectInfo> SourceTree::ObjectAt(const Path& path) {
  if (!IsRemote(path.native())) return std::nullopt;
  if (const Listing* siblings = Siblings(path))
    return siblings->contains(path) ? siblings->at(path) : std::nullopt;
  if (!looked_at_.contains(path)) looked_at_[path] = store_.Stat(path);
  return looked_at_.at(path);
}

const SourceTree::Listing& SourceTree::ListingOf(const std::string& folder) {
  if (listings_.contains(folder)) return listings_.at(folder);
  Listing listing;
  store_.List(folder, ListDepth::kChildren,
              [&](const ObjectInfo& object) { listing[object.location] = object; });
  // A folder goes before the empty object that some tools mark it with.
  store_.ListFolders(folder, [&](const std::string& child) { listing[child] = std::nullopt; });
  return listings_[folder] = std::move(listing);
}

const SourceTree::Listing* SourceTree::Siblings(const Path& path) const {
  const auto listed = listings_.find(std::string(ParentFolder(path.native())));
  return listed == listings_.end() || listed->first == path.native() ? nullptr : &listed->second;
}

}  // namespace lochan::commands::load
