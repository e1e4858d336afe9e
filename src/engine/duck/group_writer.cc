// A new row starts a new group at once, unless a bucket index says where it belongs. Such rows, and updated
// ones that keep their key and partition, wait in a buffer that spills to disk. At the end each group that
// was touched gets a log or a new base file, through the usual sink with the group's number for a partition.
#include "engine/duck/group_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <limits>
#include <map>
#include <utility>

#include "base/parallel.h"
#include "duckdb/parallel/task_scheduler.hpp"
#include "engine/duck/delete_loader.h"
#include "engine/duck/field_vector.h"
#include "engine/duck/group_change.h"
#include "engine/duck/row_ledger.h"
#include "engine/duck/stamper.h"
#include "engine/duck/table_output.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using duckdb::DataChunk;
using duckdb::FlatVector;
using duckdb::idx_t;

Field GroupColumn() {
  return {.id = FieldId{2147483410}, .name = "__lochan_group", .type = {TypeKind::kLong}};
}

std::int64_t GroupOf(const DataFile& written) { return std::get<std::int64_t>(written.partition.front()); }

// Passes on the rows for which `is_chosen` says so.
template <typename IsChosen, typename Take>
void TakeSome(DataChunk& rows, const IsChosen& is_chosen, const Take& take) {
  duckdb::SelectionVector chosen(rows.size());
  idx_t count = 0;
  for (idx_t row = 0; row < rows.size(); ++row) {
    if (is_chosen(row)) chosen.set_index(count++, row);
  }
  if (count == 0) return;
  DataChunk some;
  some.InitializeEmpty(rows.GetTypes());
  some.Slice(rows, chosen, count);
  take(some);
}

class GroupWriter final : public RowWriter {
 public:
  GroupWriter(QueryRunner& runner, ObjectStore& store, TableDefinition definition, WriteLayout layout)
      : runner_(runner), store_(store), definition_(std::move(definition)), layout_(std::move(layout)) {
    routed_.schema = definition_.schema;
    std::ranges::copy(CarriedStamps(), std::back_inserter(routed_.schema.columns));
    routed_.schema.columns.push_back(GroupColumn());
    routed_.partitioning = {{.source = GroupColumn().id, .name = GroupColumn().name}};
    routed_.sort_order = definition_.sort_order;
    waiting_ = duckdb::make_uniq<duckdb::ColumnDataCollection>(runner.Context(),
                                                               ToDuckTypes(routed_.schema.columns));
    for (const PartitionField& field : definition_.partitioning) partition_fields_.push_back(field.source);
  }

  std::int64_t Insert(const sql::SqlText& query) override {
    const std::int64_t before = fresh_.Count() + static_cast<std::int64_t>(waiting_->Count());
    runner_.Drain(query, [&]() -> std::unique_ptr<ChunkConsumer> {
      return has_buckets_ || groups_.Keys().tombstone ? std::make_unique<Sorter>(*this, nullptr)
                                                      : fresh_.NewConsumer();
    });
    return fresh_.Count() + static_cast<std::int64_t>(waiting_->Count()) - before;
  }

  ApplyResult Apply(const sql::SqlText& query, const Snapshot& target) override {
    const ApplyResult result =
        ledger_.Apply(query, target, [&] { return std::make_unique<Sorter>(*this, &target); });
    for (const auto& [file, gone] : ledger_.Gone())
      changes_[NumberOf(ledger_.Target()->Task(file))].gone = gone;
    return result;
  }

  void Feed(const sql::SqlText& /*query*/) override {
    throw Error(ErrorCode::kInternal, {.what = "a table with file groups keeps no change feed"});
  }

  FileChanges Finish(Survivors survivors, const Leaving& is_leaving) override {
    FileChanges files{.added = fresh_.Finish()};
    if (changes_.empty()) return files;
    if (has_buckets_) FindBuckets(is_leaving);
    if (survivors == Survivors::kStay) LogDeletes(files);
    OpenOutputs();
    files.copied_rows = CopySurvivors(files.removed);
    runner_.Call([&] { ReplayWaiting(); });
    for (const DataFile& file : bases_->Finish()) files.added.push_back(InItsPartition(file));
    for (const DataFile& file : logs_->Finish())
      files.logged.push_back({changes_[GroupOf(file)].task->file, InItsPartition(file)});
    return files;
  }

  void Keep() override {
    fresh_.Keep();
    if (bases_) bases_->Keep();
    if (logs_) logs_->Keep();
  }

 private:
  static constexpr std::int64_t kNewGroup = -1;
  static constexpr std::int64_t kDropped = -2;

  // Finds the group of each row.
  class Sorter final : public ChunkConsumer, public IncomingConsumer {
   public:
    Sorter(GroupWriter& writer, const Snapshot* target) : writer_(writer), target_(target) {}

    void Consume(DataChunk& rows) override { Sort(rows, nullptr); }
    void Take(IncomingRows& rows) override { Sort(rows.Values(), &rows); }
    void Finish() override { fresh_->Finish(); }

   private:
    void Sort(DataChunk& given, const IncomingRows* changes) {
      const Schema& schema = writer_.routed_.schema;
      DataChunk rows;
      for (duckdb::Vector& column : given.data) rows.data.emplace_back(column);
      while (rows.ColumnCount() < schema.columns.size())
        rows.data.emplace_back(duckdb::Value(ToDuckType(schema.columns[rows.ColumnCount()].type)));
      rows.SetCardinality(given);
      rows.Flatten();
      rows.data.back().Initialize();
      auto* numbers = FlatVector::GetData<std::int64_t>(rows.data.back());
      duckdb::Vector& old_keys = rows.data[writer_.definition_.schema.columns.size()];
      RowFields keys(rows, schema, groups_.Keys().fields);
      RowFields partitions(rows, schema, writer_.partition_fields_);
      RowFields ordering(rows, schema, groups_.Keys().ordering);
      std::unique_lock lock(writer_.mutex_);
      for (idx_t row = 0; row < rows.size(); ++row) {
        numbers[row] = kDropped;
        if (IsTombstone(rows, row)) continue;
        const std::optional<RowAddress> old = changes != nullptr ? changes->Replaced(row) : std::nullopt;
        const bool has_key = !groups_.Keys().fields.empty();
        if (old && has_key && ReadValue(old_keys, row) != Value(groups_.KeyText(keys.At(row))))
          FlatVector::SetNull(old_keys, row, true);
        const bool keeps_key = old && !FlatVector::IsNull(old_keys, row);
        numbers[row] = keeps_key ? Stay(*old, partitions.At(row)) : kNewGroup;
        if (numbers[row] == kNewGroup && writer_.has_buckets_)
          numbers[row] = writer_.Join(partitions.At(row), keys.At(row));
        if (numbers[row] != kNewGroup)
          writer_.changes_[numbers[row]].Note(partitions.At(row), ordering.At(row));
      }
      TakeSome(
          rows, [&](idx_t row) { return numbers[row] >= 0; },
          [&](DataChunk& some) { writer_.waiting_->Append(some); });
      lock.unlock();
      TakeSome(
          rows, [&](idx_t row) { return numbers[row] == kNewGroup; },
          [&](DataChunk& some) {
            some.data.pop_back();
            fresh_->Consume(some);
          });
    }

    // A row that is only being copied stays, whatever it says.
    bool IsTombstone(DataChunk& rows, idx_t row) const {
      const Schema& schema = writer_.routed_.schema;
      const std::optional<FieldId>& flag = groups_.Keys().tombstone;
      return flag && ReadValue(FieldVector(rows, schema, *flag), row) == Value(true) &&
             FlatVector::IsNull(FieldVector(rows, schema, StampColumn(Stamp::kWrite).id), row);
    }

    std::int64_t Stay(RowAddress old, const PartitionValues& partition) {
      const auto [known, is_new] = numbers_.try_emplace(old.file);
      if (is_new)
        known->second = writer_.NumberOf(writer_.runner_.Scope().FindSource(*target_)->Task(old.file));
      GroupChange& change = writer_.changes_[known->second];
      const DataFile& file = change.task->file;
      const bool has_other_values = partition != file.partition;
      // A bucket takes all the values that share its folder, as NULL and the empty string do.
      const bool takes_any = writer_.has_buckets_ || file.partition.empty();
      if (has_other_values && (!takes_any || groups_.FolderFor(partition) != groups_.FolderOf(file.location)))
        return kNewGroup;
      change.updated.Add(old.position);
      return known->second;
    }

    GroupWriter& writer_;
    const Snapshot* target_;
    const FileGroups& groups_ = writer_.groups_;
    const std::unique_ptr<ChunkConsumer> fresh_ = writer_.fresh_.NewConsumer();
    std::map<std::int64_t, std::int64_t> numbers_;  // Of groups, by those of the target's files.
  };

  using Place = std::pair<std::string, std::int32_t>;

  // A folder and a bucket, or else just a file.
  Place PlaceOf(const DataFile& file) const {
    return has_buckets_ ? Place{groups_.FolderOf(file.location), groups_.BucketOf(file)}
                        : Place{file.location, 0};
  }

  std::int64_t NumberOf(const Place& place) {
    const auto [known, is_new] = numbers_.try_emplace(place, std::ssize(changes_));
    if (is_new) changes_.emplace_back().bucket = place.second;
    return known->second;
  }

  std::int64_t NumberOf(const ScanTask& task) {
    const std::int64_t number = NumberOf(PlaceOf(task.file));
    std::optional<ScanTask>& own = changes_[number].task;
    if (own && own->file.location != task.file.location) {
      throw Error(ErrorCode::kCorrupt, {.what = "two file groups have one bucket",
                                        .where = task.file.location,
                                        .next = "rewrite the table with INSERT OVERWRITE t SELECT * FROM t"});
    }
    own = task;
    return number;
  }

  std::int64_t Join(const PartitionValues& partition, const std::vector<Value>& key) {
    const std::int64_t number = NumberOf(Place{groups_.FolderFor(partition), groups_.BucketOf(key)});
    changes_[number].joining.push_back(std::hash<std::string_view>()(groups_.KeyText(key)));
    return number;
  }

  void FindBuckets(const Leaving& is_leaving) {
    groups_.Search({}, {}, [&](const ScanTask& task) {
      if (!is_leaving(task.file) && numbers_.contains(PlaceOf(task.file))) NumberOf(task);
    });
  }

  std::size_t Threads() const {
    return duckdb::TaskScheduler::GetScheduler(runner_.Context()).NumberOfThreads();
  }

  // Also chooses the groups that get logs.
  void LogDeletes(FileChanges& files) {
    const ScanContext& scans = runner_.Scope().Deletes().Scans();
    const auto log = [&](std::size_t i) {
      GroupChange& change = changes_[i];
      const auto keys = change.task ? KeysToDelete(scans, change) : std::nullopt;
      change.is_logged = keys.has_value();
      if (!keys || keys->empty()) return;
      const DataFile& group = change.task->file;
      const std::string bytes = groups_.LogOfDeletes(group, *keys);
      const DataFile file{.location = groups_.NewLog(group),
                          .size_bytes = std::ssize(bytes),
                          .record_count = std::ssize(*keys)};
      try {
        store_.Put(file.location, bytes, PutMode::kOverwrite);
      } catch (const Error& error) {
        throw WithoutDoubt(error);
      }
      const std::scoped_lock lock(mutex_);
      files.logged.push_back({group, file, true});
    };
    ParallelFor(changes_.size(), log, Threads());
  }

  void OpenOutputs() {
    const auto open = [&](const std::function<std::string(const GroupChange&)>& locate) {
      WriteLayout layout = layout_;
      std::ranges::copy(CarriedStamps(), std::back_inserter(layout.columns));
      layout.target_file_bytes = std::numeric_limits<std::int64_t>::max();
      layout.new_location = [this, locate](const PartitionValues& number) {
        return locate(changes_[std::get<std::int64_t>(number.front())]);
      };
      return std::make_unique<TableOutput>(runner_, store_, routed_, std::move(layout), std::vector<Field>());
    };
    bases_ = open([this](const GroupChange& change) {
      return change.task ? groups_.NewBase(change.task->file)
                         : groups_.NewBucket(change.partition.value(), change.bucket);
    });
    logs_ = open([this](const GroupChange& change) { return groups_.NewLog(change.task->file); });
  }

  std::int64_t CopySurvivors(std::vector<DataFile>& removed) {
    std::vector<ScanTask> tasks;
    for (std::size_t number = 0; number < changes_.size(); ++number) {
      const GroupChange& change = changes_[number];
      if (!change.task || change.is_logged) continue;
      removed.push_back(change.task->file);
      ScanTask& task = tasks.emplace_back(*change.task);
      task.pending_deletes = change.gone;
      PartitionSpec spec = *task.file.spec;
      spec.push_back(routed_.partitioning.front());
      task.file.spec = std::make_shared<const PartitionSpec>(std::move(spec));
      task.file.partition.emplace_back(static_cast<std::int64_t>(number));
    }
    if (tasks.empty()) return 0;
    const ColumnMapping mapping = MappingByName(routed_.schema.columns);
    runner_.Drain("FROM " + LendTasks(runner_, kSurvivorsLabel, {routed_.schema}, mapping, std::move(tasks)),
                  [&] { return bases_->NewConsumer(); });
    return bases_->Count();
  }

  void ReplayWaiting() {
    duckdb::ColumnDataParallelScanState scan;
    waiting_->InitializeScan(scan);
    ParallelFor(Threads(), [&](std::size_t /*thread*/) {
      const std::array consumers = {bases_->NewConsumer(), logs_->NewConsumer()};
      duckdb::ColumnDataLocalScanState own;
      DataChunk rows;
      waiting_->InitializeScanChunk(rows);
      while (waiting_->Scan(scan, own, rows)) {
        runner_.Scope().GetHost().GetCancellation().ThrowIfRequested();
        const auto* numbers = FlatVector::GetData<std::int64_t>(rows.data.back());
        for (const bool is_logged : {false, true}) {
          TakeSome(
              rows, [&](idx_t row) { return changes_[numbers[row]].is_logged == is_logged; },
              [&](DataChunk& some) { consumers.at(is_logged ? 1 : 0)->Consume(some); });
        }
      }
      for (const auto& consumer : consumers) consumer->Finish();
    });
  }

  DataFile InItsPartition(DataFile file) const {
    const std::optional<PartitionValues> partition = changes_[GroupOf(file)].Partition();
    file.spec = partition ? spec_ : std::make_shared<const PartitionSpec>();
    file.spec_id = partition ? 0 : 1;
    file.partition = partition.value_or(PartitionValues());
    return file;
  }

  QueryRunner& runner_;
  ObjectStore& store_;
  const TableDefinition definition_;
  const WriteLayout layout_;
  const FileGroups& groups_ = *layout_.groups;
  const bool has_buckets_ = groups_.Keys().buckets > 0;
  const std::shared_ptr<const PartitionSpec> spec_ =
      std::make_shared<const PartitionSpec>(definition_.partitioning);
  std::vector<FieldId> partition_fields_;
  // With the carried stamps and the group's number after the table's columns.
  TableDefinition routed_;

  RowLedger ledger_{runner_};
  TableOutput fresh_{runner_, store_, definition_, layout_, CarriedStamps()};
  std::mutex mutex_;
  std::deque<GroupChange> changes_;
  std::map<Place, std::int64_t> numbers_;
  duckdb::unique_ptr<duckdb::ColumnDataCollection> waiting_;
  std::unique_ptr<TableOutput> bases_;
  std::unique_ptr<TableOutput> logs_;
};

}  // namespace

std::unique_ptr<RowWriter> MakeGroupWriter(QueryRunner& runner, ObjectStore& store,
                                           const TableDefinition& definition, WriteLayout layout) {
  return std::make_unique<GroupWriter>(runner, store, definition, std::move(layout));
}

}  // namespace lochan::engine
