// Finds and reads the files that a table's metadata names. Thread-safe.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "codec/avro_file.h"
#include "formats/iceberg/lru_cache.h"
#include "formats/iceberg/metadata.h"
#include "storage/object_store.h"

namespace lochan::iceberg {

// The most JSON that a gzipped metadata file may hold.
inline constexpr std::size_t kMaxMetadataBytes = std::size_t{1} << 30;

// Holds only files with a UUID in their name. Any other name may come back, with new contents, when a table
// is dropped and made again.
struct Caches {
  LruCache<TableMetadata> metadata{std::size_t{16} << 20};
  LruCache<avro::File> avro{std::size_t{64} << 20};
};

// Errors name the file.
class TableFiles {
 public:
  TableFiles(ObjectStore& store, std::shared_ptr<Caches> caches)
      : store_(&store), caches_(std::move(caches)) {}

  // For a table that was written at `old_location` and now lies in `folder`.
  TableFiles Moved(std::string_view old_location, std::string folder) const;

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
  struct Move {
    std::string old_prefix;
    std::string folder;
  };

  ObjectStore* store_;
  std::shared_ptr<Caches> caches_;
  std::optional<Move> move_;
};

}  // namespace lochan::iceberg
