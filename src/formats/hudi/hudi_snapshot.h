// A Hudi table as of one commit. Each of its scan tasks is a file slice.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>

#include "formats/hudi/folders.h"
#include "formats/hudi/moment.h"
#include "table/file_groups.h"

namespace lochan::hudi {

class OpenInstant;

class HudiSnapshot final : public Snapshot, public MayHaveLogs {
 public:
  // How it shows a slice that has logs.
  enum class View : std::uint8_t { kMerged, kBaseOnly, kEveryRecord };

  HudiSnapshot(std::shared_ptr<const Moment> moment, Rank rank, View view = View::kMerged);
  // Of a table that is yet to be made.
  HudiSnapshot(std::shared_ptr<const Moment> moment, TableDefinition definition);

  std::optional<VersionId> Version() const override;
  const TableDefinition& Definition() const override { return definition_; }
  const ColumnMapping& Mapping() const override { return mapping_; }
  void Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const override;
  void FetchAhead() const override { Slices(); }
  FileTotals Totals() const override;
  FormatFacts Facts() const override;
  MetadataDebt Debt() const override { return {.versions = std::ssize(moment_->timeline.commits)}; }
  std::optional<std::int64_t> WriterSequence(const std::string& writer) const override;
  std::vector<std::string> Writers() const override;
  std::shared_ptr<const Snapshot> WithoutLogs() const override;

  const std::shared_ptr<const Moment>& GetMoment() const { return moment_; }
  Rank GetRank() const { return rank_; }
  bool IsStaged() const { return is_staged_; }
  const std::optional<State>& GetState() const { return state_; }

  std::vector<Slice> Slices() const;
  // As Scan, of any slices of its moment. Their statistics are those of Parquet's footers.
  void Describe(std::span<const Slice> slices, const ScanRequest& request,
                const std::function<void(ScanTask)>& visit) const;

  // The instant of a write that starts from here. Files bear its time, so all of them must share one, and it
  // is rolled back when this snapshot goes. Hence no two writers are given one snapshot.
  std::shared_ptr<OpenInstant> Writing(const std::function<std::shared_ptr<OpenInstant>()>& open) const;

 private:
  void ReadFooter(DataFile& file, const std::optional<Folders::Reading>& folder) const;
  void AddLogs(const Slice& slice, DataFile& file) const;
  std::shared_ptr<const MergeRule> Rule() const;

  const std::shared_ptr<const Moment> moment_;
  const Rank rank_ = kArchived;
  const View view_ = View::kMerged;
  const bool is_staged_ = false;
  const std::optional<State> state_;
  const TableDefinition definition_;
  const ColumnMapping mapping_ = MakeMapping();
  const std::shared_ptr<const PartitionSpec> spec_ =
      std::make_shared<const PartitionSpec>(definition_.partitioning);
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const MergeRule> rule_;
  mutable std::shared_ptr<OpenInstant> writing_;

  ColumnMapping MakeMapping() const;
};

// Takes a snapshot with pending changes for its base.
const HudiSnapshot& AsHudi(const Snapshot& snapshot);

}  // namespace lochan::hudi
