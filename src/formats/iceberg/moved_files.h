// Rewrites the files of a copied or moved table that hold paths: manifest lists, manifests, position deletes
// and deletion vectors. Each is rewritten once, under a new name, and all else in it stays as it was. For one
// thread.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "formats/iceberg/attempt_files.h"
#include "formats/iceberg/table_files.h"
#include "table/format.h"

namespace lochan::iceberg {

// Methods take a path as the table's old metadata spells it.
class MovedFiles {
 public:
  struct File {
    std::string path;
    std::optional<std::int64_t> size_bytes = {};  // Nullopt if it was not rewritten.
  };

  // `files` finds the table's files in `folder`, where it lies now.
  MovedFiles(TableFiles files, std::string folder, const Services& services)
      : files_(std::move(files)), folder_(std::move(folder)), services_(services), written_(services.store) {}

  // Nullopt if it lies outside the table's folder.
  std::optional<std::string> Inside(std::string_view path) const;
  // What the new metadata calls a file that needs no rewriting.
  std::string Path(std::string_view path);
  File ManifestList(const std::string& path);
  File Manifest(const std::string& path);
  // One of the paths that Path left as it was.
  const std::optional<std::string>& FileOutside() const { return outside_; }

  // A new file, which is in the store by the end of Flush.
  File Store(const std::string& location, std::string bytes);
  void Flush() { written_.Flush(); }
  void Discard() { written_.Discard(); }

 private:
  using RecordEditor = std::function<void(const avro::Type&, avro::Decoder&, avro::Encoder&)>;

  File Once(const std::string& path, const std::function<File(const std::string& location)>& rewrite);
  std::string NewLocation(const std::string& old_location, std::string_view suffix) const;
  File RewriteAvro(const std::string& path, const RecordEditor& edit);
  void MoveContentFile(const avro::Type& type, bool is_live, avro::Decoder& in, avro::Encoder& out);
  void MoveBounds(const avro::Type& type, const std::optional<std::string>& data_file, avro::Decoder& in,
                  avro::Encoder& out);
  File Deletes(const std::string& path, std::string_view format, bool is_live);
  File PositionDeletes(const std::string& location);
  File DeletionVectors(const std::string& location);

  TableFiles files_;
  std::string folder_;
  Services services_;
  AttemptFiles written_;
  std::unordered_map<std::string, File> rewritten_;
  std::optional<std::string> outside_;
};

}  // namespace lochan::iceberg
