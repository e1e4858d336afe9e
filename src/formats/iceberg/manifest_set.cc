#include "formats/iceberg/manifest_set.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "formats/iceberg/dropped_columns.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/summary.h"

namespace lochan::iceberg {
namespace {

// A batch ends once it has a manifest for each core and passes this many files.
constexpr std::int64_t kBatchFiles = 20'000;
constexpr std::size_t kMaxBatchManifests = 256;
// So few are worth fetching before a filter has had the chance to rule some out.
constexpr std::size_t kMaxManifestsAhead = 8;
constexpr std::int64_t kMaxBytesAhead = 1 << 20;

Sieve SieveOf(const Predicate& filter, const Schema& schema, StatsColumns columns) {
  // A filter that tests nothing rules out too few to pay for a second reading.
  if (const std::vector<FieldId> tested = filter.Fields(); !tested.empty())
    columns = OnlyAmong(tested, std::move(columns));
  return {std::move(columns),
          [&](const DataFile& file) { return MatchFile(filter, schema, file) != Match::kNone; }};
}

}  // namespace

ManifestSet::ManifestSet(TableFiles files, const TableMetadata& metadata, const SnapshotInfo* snapshot,
                         const Schema& schema)
    : files_(std::move(files)), schema_(schema) {
  if (snapshot == nullptr) return;
  snapshot->manifest_list ? ReadList(*snapshot) : DescribeListed(*snapshot);
  for (ManifestFile& manifest : manifests_) {
    const SpecInfo& spec = metadata.SpecWithId(manifest.spec_id);
    if (!codecs_.contains(spec.id)) codecs_.try_emplace(spec.id, spec, SourcesOf(spec, schema, metadata));
    if (!manifest.has_tallies) CountEntries(manifest);
  }
}

void ManifestSet::VisitLive(const EntryRequest& request,
                            const std::function<void(ManifestEntry)>& visit) const {
  std::vector<const ManifestFile*> batch;
  std::int64_t batch_files = 0;
  const auto drain = [&] {
    if (batch.empty()) return;
    std::vector<Contents> decoded(batch.size());
    ParallelFor(
        batch.size(), [&](std::size_t i) { decoded[i] = ReadLive(*batch[i], request); },
        files_.Store().Concurrency(files_.Locate(batch.front()->path)));
    for (Contents& contents : decoded) {
      for (ManifestEntry& entry : contents.entries) visit(std::move(entry));
    }
    batch.clear();
    batch_files = 0;
  };
  for (const ManifestFile& manifest : manifests_) {
    if ((manifest.Live().files == 0 && !request.wants_deleted) || !request.wants_manifest(manifest)) continue;
    batch.push_back(&manifest);
    batch_files += manifest.Live().files;
    if (batch.size() == kMaxBatchManifests || (batch_files > kBatchFiles && batch.size() >= CoreCount()))
      drain();
  }
  drain();
}

ManifestSet::Contents ManifestSet::ReadLive(const ManifestFile& manifest, const EntryRequest& request) const {
  const std::string location = files_.Locate(manifest.path);
  Contents contents{.file = files_.ReadAvro(location)};
  const auto keep = [&](ManifestEntry entry) {
    if (entry.status == EntryStatus::kDeleted && !request.wants_deleted) return;
    entry.file.location = files_.Locate(entry.file.key);
    contents.entries.push_back(std::move(entry));
  };
  std::optional<Sieve> sieve;
  if (request.filter != nullptr) sieve = SieveOf(*request.filter, schema_, request.columns);
  InFile(location, [&] {
    ReadManifest(*contents.file, manifest, PartitionsOf(manifest), request.columns, keep,
                 sieve ? &*sieve : nullptr);
  });
  return contents;
}

void ManifestSet::FetchAhead() const {
  std::int64_t bytes = 0;
  for (const ManifestFile& manifest : manifests_) bytes += std::min(manifest.length, kMaxBytesAhead + 1);
  if (manifests_.size() > kMaxManifestsAhead || bytes > kMaxBytesAhead) return;
  const auto fetch = [&](std::size_t i) { files_.ReadAvro(files_.Locate(manifests_[i].path)); };
  ParallelFor(manifests_.size(), fetch, kMaxManifestsAhead);
}

void ManifestSet::ReadList(const SnapshotInfo& snapshot) {
  const std::string location = files_.Locate(*snapshot.manifest_list);
  const std::shared_ptr<const avro::File> list = files_.ReadAvro(location);
  InFile(location, [&] {
    manifests_ = ReadManifestList(*list);
    // An Avro file that was cut after its header is still a sound one.
    if (manifests_.empty() && CountIn(SummaryOf(snapshot), kTotalFilesKey).value_or(0) > 0) {
      throw Damaged("a manifest list is empty, though its snapshot has files");
    }
  });
}

void ManifestSet::DescribeListed(const SnapshotInfo& snapshot) {
  for (const std::string& path : snapshot.manifests) {
    const std::shared_ptr<const avro::File> file = files_.ReadAvro(files_.Locate(path));
    manifests_.push_back(
        {.path = path,
         .length = static_cast<std::int64_t>(file->stored_bytes),
         .spec_id = static_cast<std::int32_t>(CountIn(file->metadata, "partition-spec-id").value_or(0)),
         .added_snapshot_id = snapshot.id,
         .has_tallies = false});
  }
}

void ManifestSet::CountEntries(ManifestFile& manifest) const {
  const std::string location = files_.Locate(manifest.path);
  const std::shared_ptr<const avro::File> file = files_.ReadAvro(location);
  InFile(location, [&] {
    ReadManifest(*file, manifest, PartitionsOf(manifest), {}, [&](const ManifestEntry& entry) {
      Tally& tally = entry.status == EntryStatus::kAdded      ? manifest.added
                     : entry.status == EntryStatus::kExisting ? manifest.existing
                                                              : manifest.deleted;
      ++tally.files;
      tally.rows += entry.file.record_count.value();
    });
  });
  manifest.has_tallies = true;
}

}  // namespace lochan::iceberg
