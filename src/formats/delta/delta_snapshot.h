// A Delta table at one version, in the terms of the neutral model. Thread-safe.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "formats/delta/log.h"
#include "formats/delta/partition_values.h"
#include "formats/delta/schema_json.h"
#include "formats/delta/stats_reader.h"
#include "table/table.h"

namespace lochan::delta {

class DeltaSnapshot final : public Snapshot {
 public:
  // Throws kUnsupported, naming the feature, if Lochan cannot read the table at this version.
  explicit DeltaSnapshot(LogPosition position);
  // A table before its first commit.
  DeltaSnapshot(const std::string& table, TableDefinition definition);

  std::optional<VersionId> Version() const override;
  const TableDefinition& Definition() const override { return definition_; }
  const ColumnMapping& Mapping() const override { return mapping_; }
  void Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const override;
  FileTotals Totals() const override;
  std::optional<std::int64_t> WriterSequence(const std::string& writer) const override;
  std::vector<std::string> Writers() const override;
  FormatFacts Facts() const override;
  MetadataDebt Debt() const override { return {.pieces = std::ssize(State().Commits())}; }

  const LogPosition& Position() const { return position_; }
  const LogState& State() const { return position_.state; }

  // Throws kUnsupported, naming the feature, if Lochan cannot write on top of this version.
  void CheckWritable() const;

  // These describe the files of any version by this one's columns.
  StatsReader NewStatsReader(const std::function<bool(FieldId)>& wanted) const;
  ScanTask TaskOf(const AddFile& add, const StatsReader& stats) const;
  // Under an empty spec, if the action does not record its partition.
  ScanTask TaskOf(const RemoveFile& remove) const;
  ScanTask TaskOf(const ChangeDataFile& changes) const;

 private:
  PartitionValues PartitionOf(const std::string& path, const TextMap& values) const;
  // Without statistics or deletes.
  DataFile Describe(const LogicalFile& file, std::int64_t size_bytes, PartitionValues partition) const;

  LogPosition position_;
  ParsedSchema schema_;
  TableDefinition definition_;
  ColumnMapping mapping_;
  std::shared_ptr<const PartitionSpec> spec_ = std::make_shared<PartitionSpec>(definition_.partitioning);
  PartitionColumns partitions_{definition_};

  mutable std::mutex mutex_;
  mutable std::optional<FileTotals> totals_;
};

// `snapshot` is of a Delta table, perhaps with a pending change, which is left out.
const DeltaSnapshot& AsDelta(const Snapshot& snapshot);

}  // namespace lochan::delta
