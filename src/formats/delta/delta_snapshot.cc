#include "formats/delta/delta_snapshot.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "formats/delta/definition.h"
#include "formats/delta/paths.h"
#include "formats/delta/protocol.h"
#include "table/pruning.h"

namespace lochan::delta {
namespace {

// Runs a step whose errors do not know which table they are about.
template <typename Step>
auto AtTable(const LogState& state, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw error.At(state.TableLocation());
  }
}

ParsedSchema ReadableSchema(const LogState& state) {
  CheckProtocol(state.GetProtocol(), Access::kRead);
  ParsedSchema schema = ParseSchema(state.GetMetadata().schema_string);
  CheckActiveFeatures(state.GetMetadata().configuration, schema, Access::kRead);
  return schema;
}

void AttachStats(const AddFile& add, const StatsReader& reader, DataFile& file) {
  if (!add.stats) return;
  FileStats stats = reader.Read(*add.stats);
  file.record_count = stats.record_count;
  file.stats = std::move(stats.columns);
}

}  // namespace

DeltaSnapshot::DeltaSnapshot(LogPosition position)
    : position_(std::move(position)),
      schema_(AtTable(State(), [&] { return ReadableSchema(State()); })),
      definition_(AtTable(State(), [&] { return ReadDefinition(State().GetMetadata(), schema_.schema); })),
      mapping_(MappingByName(definition_.schema)) {}

DeltaSnapshot::DeltaSnapshot(const std::string& table, TableDefinition definition)
    : position_{.state = LogState(table)},
      definition_(std::move(definition)),
      mapping_(MappingByName(definition_.schema)) {}

std::optional<VersionId> DeltaSnapshot::Version() const {
  if (State().Version() == kBeforeFirstVersion) return std::nullopt;
  return VersionId{State().Version()};
}

void DeltaSnapshot::Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const {
  const std::vector<FieldId> tested = request.filter.Fields();
  const StatsReader stats(DataColumns(definition_), [&](FieldId field) {
    return request.stats == StatsWanted::kAll || std::ranges::find(tested, field) != tested.end();
  });
  const auto may_match = [&](const DataFile& file) {
    return MatchFile(request.filter, definition_.schema, file) != Match::kNone;
  };
  FileTotals totals;
  // Every task carries its number of rows, which Delta keeps among the statistics.
  State().VisitLiveFiles(AddFields::kWithStats, [&](const AddFile& add) {
    if (add.file.deletion_vector)
      throw UnsupportedFeature("deletionVectors", Access::kRead).At(State().TableLocation());
    ++totals.files;
    totals.bytes += add.size_bytes;
    DataFile file = Describe(add);
    if (!spec_->empty() && !may_match(file)) return;
    AttachStats(add, stats, file);
    if (may_match(file)) visit({.file = std::move(file)});
  });
  const std::scoped_lock lock(mutex_);
  totals_ = totals;
}

FileTotals DeltaSnapshot::Totals() const {
  const std::scoped_lock lock(mutex_);
  if (!totals_) {
    FileTotals totals;
    State().VisitLiveFiles(AddFields::kBasic, [&](const AddFile& add) {
      ++totals.files;
      totals.bytes += add.size_bytes;
    });
    totals_ = totals;
  }
  return *totals_;
}

std::optional<std::int64_t> DeltaSnapshot::WriterSequence(const std::string& writer) const {
  const auto transaction = State().Transactions().find(writer);
  if (transaction == State().Transactions().end()) return std::nullopt;
  return transaction->second.version;
}

void DeltaSnapshot::CheckWritable() const {
  AtTable(State(), [&] {
    CheckProtocol(State().GetProtocol(), Access::kWrite);
    CheckActiveFeatures(State().GetMetadata().configuration, schema_, Access::kWrite);
  });
}

Difference DeltaSnapshot::DifferenceTo(const DeltaSnapshot& later,
                                       const std::vector<std::shared_ptr<const Actions>>& commits) const {
  const NewestActions newest(State().TableLocation(), commits);
  const StatsReader stats(DataColumns(later.definition_), [](FieldId) { return true; });
  Difference difference;
  for (const AddFile* add : newest.Adds()) {
    AttachStats(*add, stats, difference.added.emplace_back(later.Describe(*add)).file);
  }
  for (const RemoveFile* remove : newest.Removes()) difference.removed.push_back({.file = Describe(*remove)});
  return difference;
}

DataFile DeltaSnapshot::Describe(const AddFile& add) const {
  std::string location = ResolvePath(State().TableLocation(), add.file.path);
  std::optional<PartitionValues> partition = partitions_.Parse(add.partition_values);
  if (!partition) {
    throw Error(
        ErrorCode::kCorrupt,
        {.what = fmt::format("the Delta log is damaged: a partition value of {} is not of its column's type",
                             add.file.path),
         .where = LogFolder(State().TableLocation())});
  }
  return {.location = std::move(location),
          .key = add.file.path,
          .size_bytes = add.size_bytes,
          .spec = spec_,
          .partition = *std::move(partition)};
}

DataFile DeltaSnapshot::Describe(const RemoveFile& remove) const {
  // A remove need not record its partition. Under an empty spec the file may match any filter.
  const auto partition = remove.partition_values ? partitions_.Parse(*remove.partition_values) : std::nullopt;
  return {.location = ResolvePath(State().TableLocation(), remove.file.path),
          .key = remove.file.path,
          .size_bytes = remove.size_bytes.value_or(0),
          .spec = partition ? spec_ : std::make_shared<const PartitionSpec>(),
          .partition = partition.value_or(PartitionValues{})};
}

}  // namespace lochan::delta
