#include "table/reachability.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "storage/location.h"

namespace lochan {
namespace {

bool ListsOthers(FileRole role) { return role == FileRole::kManifestList || role == FileRole::kManifest; }

// Goes down a graph in two steps, since the second costs far more.
class Walk {
 public:
  // Told of a file. Answers whether to go on to those that it lists.
  using Guide = std::function<bool(const ReachedFile&)>;

  Walk(FileGraph& graph, const Cancellation& cancellation) : graph_(graph), cancellation_(cancellation) {}

  void FindManifests(const Guide& guide) {
    graph_.VisitRoots(Meeting(guide));
    Read(FileRole::kManifestList, guide);
  }

  void ReadManifests(const Guide& guide) { Read(FileRole::kManifest, guide); }

 private:
  void Read(FileRole role, const Guide& guide) {
    const std::vector<std::string> files = std::exchange(unread_[role], {});
    graph_.VisitListed(files, role, Meeting(guide));
  }

  FileVisitor Meeting(const Guide& guide) {
    return [this, &guide](const ReachedFile& spelled) {
      cancellation_.ThrowIfRequested();
      const ReachedFile file{CanonicalLocation(spelled.location), spelled.role, spelled.size_bytes};
      if (ListsOthers(file.role) && !met_.insert(file.location).second) return;
      if (guide(file) && ListsOthers(file.role)) unread_[file.role].push_back(spelled.location);
    };
  }

  FileGraph& graph_;
  const Cancellation& cancellation_;
  std::unordered_set<std::string> met_;
  std::map<FileRole, std::vector<std::string>> unread_;
};

void WalkAll(FileGraph& graph, const Walk::Guide& guide, const Cancellation& cancellation) {
  Walk walk(graph, cancellation);
  walk.FindManifests(guide);
  walk.ReadManifests(guide);
}

}  // namespace

void VisitReachable(FileGraph& graph, const FileVisitor& visit, const Cancellation& cancellation) {
  const auto visit_all = [&](const ReachedFile& file) {
    visit(file);
    return true;
  };
  WalkAll(graph, visit_all, cancellation);
}

ReachedFiles ReachableOnlyFrom(FileGraph& dropped, FileGraph& kept, const Cancellation& cancellation) {
  Walk kept_walk(kept, cancellation);
  std::unordered_set<std::string> needed;
  kept_walk.FindManifests([&](const ReachedFile& file) { return needed.insert(file.location).second; });

  ReachedFiles files;
  const auto collect = [&](const ReachedFile& file) {
    return !needed.contains(file.location) && files.emplace(file.location, file).second;
  };
  WalkAll(dropped, collect, cancellation);

  // After appends alone there is nothing that a kept manifest could list.
  if (std::ranges::all_of(files, [](const auto& file) { return ListsOthers(file.second.role); }))
    return files;
  kept_walk.ReadManifests([&](const ReachedFile& file) { return files.erase(file.location) > 0; });
  return files;
}

}  // namespace lochan
