#include "formats/iceberg/table_files.h"

#include <algorithm>
#include <utility>

#include "codec/compression.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/metadata_codecs.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

// Roughly what the parsed schema of a manifest takes.
constexpr std::size_t kAvroSchemaBytes = std::size_t{16} << 10;

bool HasUuidInName(std::string_view location) { return std::ranges::count(FileName(location), '-') >= 4; }

// Engines spell one place as file:/a, file:///a and /a, or as s3://b and s3a://b.
std::string_view WithoutScheme(std::string_view path) {
  if (const std::size_t colon = path.find(":/"); colon < path.find('/')) path.remove_prefix(colon + 1);
  while (path.starts_with('/') || path.starts_with("./")) path.remove_prefix(1);
  return path;
}

Error Missing(const std::string& location) {
  return {ErrorCode::kCorrupt,
          {.what = "a file of the table's Iceberg metadata is missing", .where = location}};
}

}  // namespace

TableFiles TableFiles::Moved(std::string_view old_location, std::string folder) const {
  TableFiles moved = *this;
  moved.move_ = {.old_prefix = JoinLocation(WithoutScheme(old_location), ""), .folder = std::move(folder)};
  return moved;
}

std::string TableFiles::Locate(std::string_view path) const {
  if (move_) {
    const std::string_view bare = WithoutScheme(path);
    if (bare.starts_with(move_->old_prefix)) {
      return JoinLocation(move_->folder, bare.substr(move_->old_prefix.size()));
    }
  }
  return path.starts_with('/') ? std::string(path) : NormalizeLocation(path);
}

std::shared_ptr<const TableMetadata> TableFiles::FindMetadata(const std::string& location) const {
  if (auto cached = caches_->metadata.Find(location)) return cached;
  std::optional<std::string> json = store_->Get(location);
  if (!json) return nullptr;
  return InFile(location, [&] {
    if (IsGzipped(location)) {
      json = Decompress(*json, Compression::kGzip, kMaxMetadataBytes);
    }
    auto metadata = std::make_shared<TableMetadata>(ParseMetadata(*json));
    metadata->file = location;
    Remember(metadata, json->size());
    return metadata;
  });
}

std::shared_ptr<const TableMetadata> TableFiles::ReadMetadata(const std::string& location) const {
  if (auto metadata = FindMetadata(location)) return metadata;
  throw Missing(location);
}

void TableFiles::Remember(const std::shared_ptr<const TableMetadata>& metadata,
                          std::size_t size_bytes) const {
  if (HasUuidInName(metadata->file)) caches_->metadata.Insert(metadata->file, metadata, size_bytes);
}

std::shared_ptr<const avro::File> TableFiles::ReadAvro(const std::string& location) const {
  if (auto cached = caches_->avro.Find(location)) return cached;
  const std::optional<std::string> bytes = store_->Get(location);
  if (!bytes) throw Missing(location);
  auto file = InFile(location, [&] { return std::make_shared<const avro::File>(avro::ReadFile(*bytes)); });
  if (HasUuidInName(location)) {
    caches_->avro.Insert(location, file, kAvroSchemaBytes + file->stored_bytes + file->records.capacity());
  }
  return file;
}

}  // namespace lochan::iceberg
