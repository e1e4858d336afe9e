#include "formats/iceberg/relocation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/json_string.h"
#include "formats/iceberg/json_reader.h"
#include "formats/iceberg/metadata_codecs.h"
#include "formats/iceberg/metadata_folder.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/updates.h"
#include "storage/location.h"
#include "table/gathered.h"

namespace lochan::iceberg {
namespace {

// The object with another value for `key`.
std::string With(const std::string& object, std::string_view key, const std::string& json) {
  const JsonDocument document(object, "metadata");
  return JsonObject().Members(document.Root().MembersOtherThan({key})).Raw(key, json).Finish();
}

// With its file anywhere else, the table may be a copy in a layout that we could not follow.
void RequireMetadataInPlace(const TableMetadata& metadata) {
  const std::string folder = MetadataFolder(metadata.properties, metadata.location);
  if (IsWithin(metadata.file, folder) || IsWithin(metadata.file, metadata.location)) return;
  throw Error(
      ErrorCode::kInvalid,
      {.what = fmt::format("the metadata file lies apart from its table, which it places at {}",
                           metadata.location),
       .where = metadata.file,
       .next = "register a file that lies in the folder `metadata` of the table, or of a whole copy of it"});
}

}  // namespace

std::shared_ptr<const TableMetadata> Relocation::Write(std::shared_ptr<const TableMetadata> metadata,
                                                       const TableMetadata* passed_over,
                                                       const Cancellation& cancellation) {
  if (!files_.HasMoved()) {
    RequireMetadataInPlace(*metadata);
    if (passed_over == nullptr) return metadata;
  }
  try {
    TableMetadata next = *metadata;
    if (files_.HasMoved()) Move(next, cancellation);
    Follow(*metadata, passed_over != nullptr ? *passed_over : *metadata, next);
    next.file = NewMetadataLocation(next, metadata->file, services_.ids);
    moved_.Store(next.file, PackMetadata(MetadataJson(next), next.properties));
    moved_.Flush();
    return std::make_shared<const TableMetadata>(std::move(next));
  } catch (const Error&) {
    Discard();
    throw;
  }
}

std::vector<std::string> Relocation::AfterPublish(CatalogLink& link, const TableMetadata& metadata) const {
  std::vector<std::string> notices;
  if (!lost_.empty()) {
    notices.push_back(
        fmt::format("these snapshots had no manifest list, and were dropped from the history: {}",
                    fmt::join(lost_, ", ")));
  }
  if (const auto& shared = moved_.FileOutside()) {
    notices.push_back(
        fmt::format("the table shares files outside its folder with its original, such as {}", *shared));
  }
  try {
    UpdateVersionHint(files_, link, metadata);
  } catch (const Error& error) {
    notices.push_back(fmt::format("the table was adopted, but upkeep after that failed: {}", error.what()));
  }
  return notices;
}

void Relocation::Move(TableMetadata& metadata, const Cancellation& cancellation) {
  const std::vector<MetadataLogEntry> log = metadata.metadata_log;
  metadata.location = folder_;
  MoveProperties(metadata.properties);
  DropLostSnapshots(metadata);
  for (auto& snapshot : metadata.snapshots) {
    cancellation.ThrowIfRequested();
    snapshot = std::make_shared<const SnapshotInfo>(Move(*snapshot));
  }
  for (auto* statistics : {&metadata.statistics, &metadata.partition_statistics}) {
    for (StatisticsFile& file : *statistics) {
      file.path = moved_.Path(file.path);
      file.json = With(file.json, "statistics-path", JsonString(file.path));
    }
  }
  // Engines delete the files that drop out of this log.
  metadata.metadata_log.clear();
  for (const MetadataLogEntry& entry : log) {
    if (auto file = moved_.Inside(entry.file)) metadata.metadata_log.push_back({entry.timestamp_ms, *file});
  }
}

void Relocation::Follow(const TableMetadata& old, const TableMetadata& newest,
                        TableMetadata& metadata) const {
  metadata.last_updated_ms = std::max(services_.clock.NowMs(), newest.last_updated_ms + 1);
  if (metadata.uuid.empty()) metadata.uuid = services_.ids.NewUuid();
  metadata.metadata_log.push_back({old.last_updated_ms, old.file});
}

// They cannot be read as it is, and nothing could expire them before the table is adopted.
void Relocation::DropLostSnapshots(TableMetadata& metadata) {
  for (const auto& snapshot : metadata.snapshots) {
    const auto is_its_ref = [&](const auto& named) { return named.second.snapshot_id == snapshot->id; };
    if (snapshot->manifest_list && std::ranges::none_of(metadata.refs, is_its_ref) &&
        !services_.store.Stat(files_.Locate(*snapshot->manifest_list)))
      lost_.push_back(snapshot->id);
  }
  if (lost_.empty()) return;
  // Only a version that we write takes updates.
  const std::int32_t version = std::exchange(metadata.format_version, kLatestVersion);
  metadata = ApplyCommit(&metadata, {.updates = {RemoveSnapshots{lost_}}}, 0).value();
  metadata.format_version = version;
}

SnapshotInfo Relocation::Move(SnapshotInfo snapshot) {
  if (snapshot.manifest_list) {
    snapshot.manifest_list = moved_.ManifestList(*snapshot.manifest_list).path;
    snapshot.json = With(snapshot.json, "manifest-list", JsonString(*snapshot.manifest_list));
    return snapshot;
  }
  for (std::string& manifest : snapshot.manifests) manifest = moved_.Manifest(manifest).path;
  snapshot.json = With(snapshot.json, "manifests", JsonArray(snapshot.manifests, JsonString));
  return snapshot;
}

// A folder outside the table's is still the original's.
void Relocation::MoveProperties(Properties& properties) const {
  for (const char* key :
       {kMetadataPathKey, "write.data.path", "write.object-storage.path", "write.folder-storage.path"}) {
    const auto property = properties.extract(key);
    if (!property) continue;
    const std::optional<std::string> folder = moved_.Inside(JoinLocation(property.mapped(), ""));
    if (folder && !IsWithin(*folder, JoinLocation(folder_, kGatheredFolder)))
      properties[key] = NormalizeLocation(*folder);
  }
}

}  // namespace lochan::iceberg
