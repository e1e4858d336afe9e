// Finds and reads the files that a table's metadata names. Thread-safe.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/lru_cache.h"
#include "codec/avro_file.h"
#include "formats/iceberg/metadata.h"
#include "storage/object_store.h"

namespace lochan::iceberg {

// Holds only files with a UUID in their name. Any other name may come back, with new contents, when a table
// is dropped and made again.
struct Caches {
  LruCache<TableMetadata> metadata{std::size_t{16} << 20};
  LruCache<avro::File> avro{std::size_t{64} << 20};
};

// Whether it is an absolute path on this machine. PyIceberg spells a relative one as file://a/b.
bool IsLocal(std::string_view path);

// Errors name the file.
class TableFiles {
 public:
  TableFiles(ObjectStore& store, std::shared_ptr<Caches> caches)
      : store_(&store), caches_(std::move(caches)) {}

  // For a table that may have been copied or moved to where its metadata file now lies.
  TableFiles Following(const TableMetadata& metadata) const;
  // After Following: the table's folder, and whether its metadata knows that by another name.
  const std::string& Folder() const { return folder_; }
  bool HasMoved() const;

  ObjectStore& Store() const { return *store_; }
  // Where the store finds what the metadata calls `path`.
  std::string Locate(std::string_view path) const;

  // Null if there is no such file.
  std::shared_ptr<const TableMetadata> FindMetadata(const std::string& location) const;
  std::shared_ptr<const TableMetadata> ReadMetadata(const std::string& location) const;
  // Saves reading back a metadata file of `size_bytes` that we have written.
  void Remember(const std::shared_ptr<const TableMetadata>& metadata, std::size_t size_bytes) const;

  // A manifest or a manifest list.
  std::shared_ptr<const avro::File> ReadAvro(const std::string& location) const;

 private:
  ObjectStore* store_;
  std::shared_ptr<Caches> caches_;
  std::string folder_;
  std::vector<std::string> recorded_folders_;  // Each stands for `folder_`. The longest comes first.
  bool has_gathered_ = false;
};

}  // namespace lochan::iceberg
