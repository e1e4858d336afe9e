// The layout of a backup. A point is written after all that it names, so one that exists is whole.
//
//   points/0000000001.json      the catalog at one moment
//   entries/ID/files/PATH       the files of a table or view, which its points share
//   entries/ID/lists/UUID       those that one point needs, a line each
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/cabinet.h"
#include "catalog/ledger.h"
#include "table/format.h"

namespace lochan::commands {

struct ArchivedFile {
  std::string path;  // Below the table's folder.
  std::int64_t size_bytes = 0;
  std::optional<std::int64_t> modified_ms = {};  // Of a file whose name may come back with other contents.

  // Below the entry's `files`.
  std::string StoredPath() const { return modified_ms ? path + "@" + std::to_string(*modified_ms) : path; }
};

struct ArchivedEntry {
  TableName name;
  std::string format;  // Empty for a view.
  std::string uuid = {};
  std::string folder = {};  // Where it lay.
  std::string id = {};      // Empty for a folder of plain files, which is not copied.
  std::string list = {};
  std::string metadata_path = {};    // Of its metadata file, if a catalog points to one.
  std::string definition_json = {};  // Of a folder of plain files.

  // Where a file of it goes, below its folder.
  std::string PathOf(const std::string& location) const;
};

struct Point {
  std::int64_t taken_ms = 0;
  std::map<std::string, Properties> namespaces;
  std::vector<ArchivedEntry> entries = {};
  Records records = {};  // Of access.
  std::vector<Card> cards = {};
};

// Thread-safe. Reading throws kCorrupt, naming the file.
class Archive {
 public:
  Archive(ObjectStore& store, std::string folder) : store_(store), folder_(std::move(folder)) {}

  const std::string& Folder() const { return folder_; }
  std::string FilesOf(const ArchivedEntry& entry) const;

  // Nullopt if there is none.
  std::optional<std::string> NewestPoint() const;
  Point ReadPoint(const std::string& location) const;
  // Returns its location.
  std::string AddPoint(const Point& point) const;

  std::vector<ArchivedFile> ReadList(const ArchivedEntry& entry) const;
  void WriteList(const ArchivedEntry& entry, const std::vector<ArchivedFile>& files) const;

 private:
  std::string ListLocation(const ArchivedEntry& entry) const;

  ObjectStore& store_;
  std::string folder_;
};

}  // namespace lochan::commands
