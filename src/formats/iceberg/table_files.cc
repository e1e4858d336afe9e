#include "formats/iceberg/table_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "formats/iceberg/errors.h"
#include "formats/iceberg/metadata_codecs.h"
#include "formats/iceberg/properties.h"
#include "storage/location.h"
#include "storage/unique_name.h"
#include "table/gathered.h"

namespace lochan::iceberg {
namespace {

// Roughly what the parsed schema of a manifest takes.
constexpr std::size_t kAvroSchemaBytes = std::size_t{16} << 10;

// Engines spell one place as file:/a, file:///a and /a, or as s3://b and s3a://b.
std::string_view WithoutScheme(std::string_view path) {
  if (const std::size_t colon = path.find(":/"); colon < path.find('/')) path.remove_prefix(colon + 1);
  while (path.starts_with('/') || path.starts_with("./")) path.remove_prefix(1);
  return path;
}

// What follows `folder` in `path`, from its slash on. Nullopt if it lies elsewhere.
std::optional<std::string_view> Below(std::string_view path, std::string_view folder) {
  path = WithoutScheme(path);
  folder = WithoutScheme(folder);
  while (folder.ends_with('/')) folder.remove_suffix(1);
  if (!path.starts_with(folder)) return std::nullopt;
  path.remove_prefix(folder.size());
  return path.empty() || path.starts_with('/') ? std::optional(path) : std::nullopt;
}

// The folder that the table now lies in, if its metadata file shows that.
std::optional<std::string> PresentFolder(const TableMetadata& metadata, ObjectStore& store) {
  if (const std::size_t gathered = metadata.file.rfind(fmt::format("/{}/", kGatheredFolder));
      gathered != std::string::npos && store.Stat(GatheredMark(metadata.file.substr(0, gathered))))
    return metadata.file.substr(0, gathered);
  const std::string_view own_path = ValueOf(metadata.properties, kMetadataPathKey);
  std::optional<std::string_view> inside =
      own_path.empty() ? "/metadata" : Below(own_path, metadata.location);
  while (inside && inside->ends_with('/')) inside->remove_suffix(1);
  const std::string_view folder = ParentFolder(metadata.file);
  if (!inside || !folder.ends_with(*inside)) return std::nullopt;
  return std::string(folder.substr(0, folder.size() - inside->size()));
}

Error Missing(const std::string& location) {
  return {ErrorCode::kCorrupt,
          {.what = "a file of the table's Iceberg metadata is missing", .where = location}};
}

}  // namespace

bool IsLocal(std::string_view path) {
  if (path.starts_with("file://")) return path.starts_with("file:///");
  return path.starts_with('/') || path.starts_with("file:/");
}

TableFiles TableFiles::Following(const TableMetadata& metadata) const {
  TableFiles files(*store_, caches_);
  const std::optional<std::string> present = PresentFolder(metadata, *store_);
  files.folder_ = present ? *present : NormalizeLocation(metadata.location);
  files.recorded_folders_ = {metadata.location};
  // A table whose location was changed names its older files under an earlier one. They may have stayed there
  // or come along, which the newest manifest list of each place tells.
  std::set<std::string_view> seen = {metadata.location};
  for (const auto& snapshot : std::views::reverse(metadata.snapshots)) {
    if (!snapshot->manifest_list) continue;
    const std::string_view list = *snapshot->manifest_list;
    const std::string_view root = ParentFolder(ParentFolder(list));
    if (!root.empty() && seen.insert(root).second && !Below(root, metadata.location) &&
        store_->Stat(JoinLocation(files.folder_, list.substr(root.size()))))
      files.recorded_folders_.emplace_back(root);
  }
  std::ranges::sort(files.recorded_folders_, std::greater(),
                    [](const std::string& folder) { return WithoutScheme(folder).size(); });
  files.has_gathered_ = store_->Stat(GatheredMark(files.folder_)).has_value();
  return files;
}

bool TableFiles::HasMoved() const {
  return has_gathered_ || std::ranges::any_of(recorded_folders_, [&](const std::string& recorded) {
           return !(IsLocal(recorded) || IsRemote(recorded)) ||
                  CanonicalLocation(recorded) != CanonicalLocation(folder_);
         });
}

std::string TableFiles::Locate(std::string_view path) const {
  for (const std::string& recorded : recorded_folders_) {
    if (const auto inside = Below(path, recorded)) return JoinLocation(folder_, *inside);
  }
  if (has_gathered_ && !IsWithin(path, folder_)) return JoinLocation(folder_, GatheredPath(path));
  return path.starts_with('/') ? std::string(path) : NormalizeLocation(path);
}

std::shared_ptr<const TableMetadata> TableFiles::FindMetadata(const std::string& location) const {
  if (auto cached = caches_->metadata.Find(location)) return cached;
  std::optional<std::string> json = store_->Get(location);
  if (!json) return nullptr;
  return InFile(location, [&] {
    json = UnpackMetadata(*std::move(json));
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
  if (bytes->starts_with("AGS1")) throw Unsupported("encrypted Iceberg tables").At(location);
  auto file = InFile(location, [&] { return std::make_shared<const avro::File>(avro::ReadFile(*bytes)); });
  if (HasUuidInName(location)) {
    caches_->avro.Insert(location, file, kAvroSchemaBytes + file->stored_bytes + file->records.capacity());
  }
  return file;
}

}  // namespace lochan::iceberg
