#include "formats/delta/delta_snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/delta/clustering.h"
#include "formats/delta/column_mapping.h"
#include "formats/delta/definition.h"
#include "formats/delta/horizon.h"
#include "formats/delta/mirror_format.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "formats/delta/protocol.h"
#include "formats/delta/vectors.h"
#include "table/mirror.h"
#include "table/pending.h"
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
  ParsedSchema parsed = ParseSchema(state.GetMetadata());
  // The protocol would have us read such a table by its plain names, and its files may not have them.
  if (state.GetProtocol().min_reader_version < 2 &&
      UnderStoredNames(parsed.schema.columns) != parsed.schema.columns) {
    throw Error(
        ErrorCode::kCorrupt,
        {.what = "the table uses the Delta feature columnMapping, which its protocol does not support"});
  }
  // As in Spark, a rule that the protocol does not provide for is a leftover.
  for (Field& column : parsed.schema.columns) {
    if (!Supports(state.GetProtocol(), "generatedColumns")) column.rules.generated_sql.clear();
    if (!Supports(state.GetProtocol(), "identityColumns")) column.rules.identity.reset();
  }
  return parsed;
}

TableDefinition DefinitionOf(const LogState& state, const Schema& schema) {
  TableDefinition definition = ReadDefinition(state.GetMetadata(), schema);
  definition.clustering = ReadClustering(state, schema);
  return definition;
}

void AttachStats(const std::optional<std::string>& json, const StatsReader& reader, DataFile& file) {
  if (!json) return;
  FileStats stats = reader.Read(*json);
  file.record_count = stats.record_count;
  file.stats = std::move(stats.columns);
}

}  // namespace

DeltaSnapshot::DeltaSnapshot(LogPosition position)
    : position_(std::move(position)),
      schema_(AtTable(State(), [&] { return ReadableSchema(State()); })),
      definition_(AtTable(State(), [&] { return DefinitionOf(State(), schema_.schema); })),
      mapping_(MappingOf(definition_.schema, State().GetMetadata().configuration)) {}

DeltaSnapshot::DeltaSnapshot(const std::string& table, TableDefinition definition)
    : position_{.state = LogState(table)},
      definition_(std::move(definition)),
      mapping_(MappingOf(definition_.schema, {})) {}

std::optional<VersionId> DeltaSnapshot::Version() const {
  if (State().Version() == kBeforeFirstVersion) return std::nullopt;
  return VersionId{State().Version()};
}

void DeltaSnapshot::Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const {
  const std::vector<FieldId> tested = request.filter.Fields();
  const StatsReader tested_stats =
      NewStatsReader([&](FieldId field) { return std::ranges::count(tested, field) > 0; });
  const StatsReader all_stats = NewStatsReader([](FieldId /*field*/) { return true; });
  const bool wants_all = request.stats == StatsWanted::kAll;
  // Most files of a large table are ruled out, so nothing is worked out for them but what the filter needs.
  DataFile probe{.spec = spec_};
  const auto may_match = [&](const AddFile& add) {
    probe.partition = PartitionOf(add.file.path, add.partition_values);
    probe.record_count.reset();
    probe.stats.clear();
    if (!spec_->empty() && MatchFile(request.filter, definition_.schema, probe) == Match::kNone) return false;
    AttachStats(add.stats, wants_all && tested.empty() ? all_stats : tested_stats, probe);
    return MatchFile(request.filter, definition_.schema, probe) != Match::kNone;
  };
  FileTotals totals;
  // Every task carries its number of rows, which Delta keeps among the statistics.
  const AddFields fields = definition_.clustering.empty() ? AddFields::kWithStats : AddFields::kAll;
  State().VisitLiveFiles(fields, [&](const AddFile& add) {
    ++totals.files;
    totals.bytes += add.size_bytes;
    if (!may_match(add)) return;
    DataFile file = Describe(add.file, add.size_bytes, std::exchange(probe.partition, {}));
    file.record_count = probe.record_count;
    file.stats = std::exchange(probe.stats, {});
    if (wants_all && !tested.empty()) AttachStats(add.stats, all_stats, file);
    file.is_clustered_elsewhere =
        !definition_.clustering.empty() && add.clustering_provider.value_or(kOurProvider) != kOurProvider;
    visit({.file = std::move(file), .deletes = DeletesOf(State().TableLocation(), add.file)});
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

std::vector<std::string> DeltaSnapshot::Writers() const {
  std::vector<std::string> writers;
  for (const auto& [id, transaction] : State().Transactions()) {
    if (id != kHorizonId && id != kForgettingId && id != kMirrorHeadId) writers.push_back(id);
  }
  return writers;
}

FormatFacts DeltaSnapshot::Facts() const {
  const Protocol& protocol = State().GetProtocol();
  FormatFacts facts{.created_ms = State().GetMetadata().created_time_ms,
                    .min_reader_version = protocol.min_reader_version,
                    .min_writer_version = protocol.min_writer_version,
                    .features = SupportedFeatures(protocol)};
  std::ranges::sort(facts.features);
  for (const auto& [name, condition] : Definition().checks)
    facts.check_properties[std::string(kCheckPrefix) + name] = condition;
  facts.protocol_properties = {{"delta.minReaderVersion", std::to_string(protocol.min_reader_version)},
                               {"delta.minWriterVersion", std::to_string(protocol.min_writer_version)}};
  for (const std::string& feature : protocol.writer_features.value_or(std::vector<std::string>()))
    facts.protocol_properties["delta.feature." + feature] = "supported";
  return facts;
}

void DeltaSnapshot::CheckWritable() const {
  AtTable(State(), [&] {
    CheckProtocol(State().GetProtocol(), Access::kWrite);
    CheckActiveFeatures(State().GetMetadata().configuration);
  });
}

StatsReader DeltaSnapshot::NewStatsReader(const std::function<bool(FieldId)>& wanted) const {
  return {DataColumns(definition_), wanted, schema_.once_floats};
}

ScanTask DeltaSnapshot::TaskOf(const AddFile& add, const StatsReader& stats) const {
  ScanTask task{.file = Describe(add.file, add.size_bytes, PartitionOf(add.file.path, add.partition_values)),
                .deletes = DeletesOf(State().TableLocation(), add.file)};
  AttachStats(add.stats, stats, task.file);
  return task;
}

ScanTask DeltaSnapshot::TaskOf(const RemoveFile& remove) const {
  const auto partition = remove.partition_values ? partitions_.Parse(*remove.partition_values) : std::nullopt;
  ScanTask task{
      .file = Describe(remove.file, remove.size_bytes.value_or(0), partition.value_or(PartitionValues())),
      .deletes = DeletesOf(State().TableLocation(), remove.file)};
  if (!partition) task.file.spec = std::make_shared<const PartitionSpec>();
  if (remove.stats) task.file.record_count = CountInStats(*remove.stats);
  return task;
}

ScanTask DeltaSnapshot::TaskOf(const ChangeDataFile& changes) const {
  return {.file = Describe({.path = changes.path}, changes.size_bytes,
                           PartitionOf(changes.path, changes.partition_values))};
}

PartitionValues DeltaSnapshot::PartitionOf(const std::string& path, const TextMap& values) const {
  if (std::optional<PartitionValues> partition = partitions_.Parse(values)) return *std::move(partition);
  std::string shown;
  for (const auto& [column, text] : values) shown += fmt::format(", {} = '{}'", column, text.value_or(""));
  throw Error(
      ErrorCode::kCorrupt,
      {.what = fmt::format("the Delta log is damaged: a partition value is not of its column's type: {}{}",
                           path, shown),
       .where = LogFolder(State().TableLocation())});
}

DataFile DeltaSnapshot::Describe(const LogicalFile& file, std::int64_t size_bytes,
                                 PartitionValues partition) const {
  return {.location = ResolvePath(State().TableLocation(), file.path),
          .key = file.path,
          .size_bytes = size_bytes,
          .spec = spec_,
          .partition = std::move(partition),
          .first_row_id = file.default_row_commit_version ? file.base_row_id : std::nullopt,
          .sequence_number = file.default_row_commit_version};
}

const DeltaSnapshot& AsDelta(const Snapshot& snapshot) {
  return dynamic_cast<const DeltaSnapshot&>(CommittedPart(snapshot));
}

}  // namespace lochan::delta
