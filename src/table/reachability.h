// Which files some versions of a table need: the one walk behind all that deletes a table's files.
//
// Versions share most of their files, so a walk reads each file that lists others once. It gives every
// location in one spelling, and throws at the first file that it cannot read or spell.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "base/cancellation.h"

namespace lochan {

// A file of the first two roles lists files of later ones.
enum class FileRole : std::uint8_t {
  kManifestList,
  kManifest,
  kData,
  kPositionDeletes,  // Or deletion vectors.
  kEqualityDeletes,
  kStatistics,
};

struct ReachedFile {
  std::string location;
  FileRole role = FileRole::kData;
  std::optional<std::int64_t> size_bytes = {};
};

using FileVisitor = std::function<void(const ReachedFile&)>;

// The files of some versions, as their format links them. For one walk, on one thread.
class FileGraph {
 public:
  virtual ~FileGraph() = default;

  // The files that the versions name themselves.
  virtual void VisitRoots(const FileVisitor& visit) = 0;
  // What `files` list and their versions still hold. They came from this graph, each with `role`.
  virtual void VisitListed(std::span<const std::string> files, FileRole role, const FileVisitor& visit) = 0;
};

// By location.
using ReachedFiles = std::unordered_map<std::string, ReachedFile>;

// May repeat a file.
void VisitReachable(FileGraph& graph, const FileVisitor& visit, const Cancellation& cancellation);
// The files that `dropped` needs and `kept` does not. Holds no other data file in memory.
ReachedFiles ReachableOnlyFrom(FileGraph& dropped, FileGraph& kept, const Cancellation& cancellation);

}  // namespace lochan
