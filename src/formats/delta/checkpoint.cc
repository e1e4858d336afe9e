#include "formats/delta/checkpoint.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/pipe.h"
#include "formats/delta/action_reader.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "storage/location.h"

namespace lochan::delta {
namespace {

// A checkpoint up to this size costs more to open again for each scan than to keep in memory.
constexpr std::int64_t kMaxCachedBytes = 256 << 10;

}  // namespace

Checkpoint::Checkpoint(const Services& services, const std::string& table, const CheckpointFiles& files)
    : parquet_(services.parquet), first_part_(files.parts.front()) {
  const std::string& location = first_part_.location;
  if (location.ends_with(".json")) {
    held_ = ParseCommit(services.store.Read(location), location);
  } else {
    parquet_files_ = files.parts;
    held_ = ReadParquetHeader();
  }
  if (!held_.protocol || !held_.metadata)
    throw DamagedLog("a checkpoint lacks the table's protocol or metadata", location);
  if ((files.is_uuid_named || held_.checkpoint_version) && held_.checkpoint_version != files.version)
    throw DamagedLog("a checkpoint does not record the version that it is named for", location);
  FindSidecars(services.store, table);
}

void Checkpoint::VisitAdds(AddFields fields, const std::function<void(const AddFile&)>& visit) const {
  for (const AddFile& add : held_.adds) visit(add);
  std::int64_t size_bytes = 0;
  for (const ObjectInfo& file : parquet_files_) size_bytes += file.size_bytes;
  if (size_bytes <= kMaxCachedBytes) {
    for (const AddFile& add : CachedAdds()) visit(add);
    return;
  }
  const auto decode = [&](const std::function<void(Actions)>& give) { Read(AddColumns(fields), give); };
  Pipe<Actions>(decode, [&](const Actions& batch) {
    for (const AddFile& add : batch.adds) visit(add);
  });
}

void Checkpoint::VisitRemoves(const std::function<void(const RemoveFile&)>& visit) const {
  for (const RemoveFile& remove : held_.removes) visit(remove);
  Read({"remove.path", "remove.deletionTimestamp", "remove.partitionValues", "remove.size",
        "remove.deletionVector", "remove.baseRowId", "remove.defaultRowCommitVersion"},
       [&](const Actions& batch) {
         for (const RemoveFile& remove : batch.removes) visit(remove);
       });
}

Actions Checkpoint::ReadParquetHeader() const {
  Actions header;
  Read({"protocol", "metaData", "txn", "domainMetadata", "sidecar.path", "checkpointMetadata.version"},
       [&](Actions batch) {
         if (batch.protocol) header.protocol = std::move(batch.protocol);
         if (batch.metadata) header.metadata = std::move(batch.metadata);
         if (batch.checkpoint_version) header.checkpoint_version = batch.checkpoint_version;
         std::ranges::move(batch.transactions, std::back_inserter(header.transactions));
         std::ranges::move(batch.domains, std::back_inserter(header.domains));
         std::ranges::move(batch.sidecar_paths, std::back_inserter(header.sidecar_paths));
       });
  return header;
}

void Checkpoint::FindSidecars(ObjectStore& store, const std::string& table) {
  for (const std::string& path : held_.sidecar_paths) {
    // Sidecars lie in the table's own folder, so only the name counts, and the table can be moved.
    const std::string location = JoinLocation(SidecarFolder(table), FileName(PercentDecode(path)));
    const std::optional<ObjectInfo> sidecar = store.Stat(location);
    if (!sidecar || sidecar->size_bytes == 0)
      throw DamagedLog("a checkpoint's sidecar is missing or empty", location);
    sidecars_.push_back(*sidecar);
    parquet_files_.push_back(*sidecar);
  }
}

std::vector<std::string> Checkpoint::AddColumns(AddFields fields) const {
  std::vector<std::string> columns = {"add.path",      "add.partitionValues",
                                      "add.size",      "add.deletionVector",
                                      "add.baseRowId", "add.defaultRowCommitVersion"};
  if (fields == AddFields::kBasic) return columns;
  // One copy of the statistics is enough, and each can be most of the file. A writer that is told to leave
  // out the JSON may still write its column, full of nulls.
  columns.emplace_back("add.stats|add.stats_parsed");
  if (PropertyWord(held_.metadata->configuration, "delta.checkpoint.writeStatsAsJson") == "false")
    columns.emplace_back("add.stats_parsed");
  if (fields == AddFields::kAll)
    columns.insert(columns.end(), {"add.modificationTime", "add.tags", "add.clusteringProvider"});
  return columns;
}

void Checkpoint::Read(const std::vector<std::string>& columns,
                      const std::function<void(Actions)>& visit) const {
  const Metadata metadata = held_.metadata.value_or(Metadata{});
  for (const ObjectInfo& file : parquet_files_) {
    parquet_.Read(file.location, columns, [&](const ArrowSchema& schema, const ArrowArray& batch) {
      visit(ParseCheckpointBatch(schema, batch, file.location, metadata));
    });
  }
}

const std::vector<AddFile>& Checkpoint::CachedAdds() const {
  const std::scoped_lock lock(mutex_);
  if (!cached_adds_) {
    std::vector<AddFile> adds;
    Read(AddColumns(AddFields::kAll),
         [&](Actions batch) { std::ranges::move(batch.adds, std::back_inserter(adds)); });
    cached_adds_ = std::move(adds);
  }
  return *cached_adds_;
}

}  // namespace lochan::delta
