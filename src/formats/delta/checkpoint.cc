#include "formats/delta/checkpoint.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/error.h"
#include "formats/delta/action_reader.h"
#include "formats/delta/protocol.h"

namespace lochan::delta {
namespace {

// A checkpoint up to this size costs more to open again for each scan than to keep in memory.
constexpr std::int64_t kMaxCachedBytes = 256 << 10;

// Never all of "add": its typed copy of the statistics can be most of the file.
std::vector<std::string> AddColumns(AddFields fields) {
  std::vector<std::string> columns = {"add.path", "add.partitionValues", "add.size", "add.deletionVector"};
  if (fields != AddFields::kBasic) columns.emplace_back("add.stats");
  if (fields == AddFields::kAll) {
    columns.insert(columns.end(), {"add.modificationTime", "add.tags", "add.baseRowId",
                                   "add.defaultRowCommitVersion", "add.clusteringProvider"});
  }
  return columns;
}

}  // namespace

Actions Checkpoint::ReadHeader() const {
  Actions header;
  Read({"protocol", "metaData", "txn", "domainMetadata", "sidecar.path"}, [&](Actions batch) {
    if (batch.has_sidecars) throw UnsupportedFeature("v2Checkpoint", Access::kRead).At(FirstPart().location);
    if (batch.protocol) header.protocol = std::move(batch.protocol);
    if (batch.metadata) header.metadata = std::move(batch.metadata);
    std::ranges::move(batch.transactions, std::back_inserter(header.transactions));
    std::ranges::move(batch.domains, std::back_inserter(header.domains));
  });
  if (!header.protocol || !header.metadata) {
    throw Error(ErrorCode::kCorrupt,
                {.what = "the Delta log is damaged: a checkpoint lacks the table's protocol or metadata",
                 .where = FirstPart().location,
                 .next = "restore this file from a backup"});
  }
  return header;
}

void Checkpoint::VisitAdds(AddFields fields, const std::function<void(const AddFile&)>& visit) const {
  if (parts_.size() == 1 && FirstPart().size_bytes <= kMaxCachedBytes) {
    for (const AddFile& add : CachedAdds()) visit(add);
    return;
  }
  Read(AddColumns(fields), [&](const Actions& batch) {
    for (const AddFile& add : batch.adds) visit(add);
  });
}

void Checkpoint::VisitRemoves(const std::function<void(const RemoveFile&)>& visit) const {
  Read({"remove"}, [&](const Actions& batch) {
    for (const RemoveFile& remove : batch.removes) visit(remove);
  });
}

void Checkpoint::Read(const std::vector<std::string>& columns,
                      const std::function<void(Actions)>& visit) const {
  for (const ObjectInfo& part : parts_) {
    parquet_.Read(part.location, columns, [&](const ArrowSchema& schema, const ArrowArray& batch) {
      visit(ParseCheckpointBatch(schema, batch, part.location));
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
