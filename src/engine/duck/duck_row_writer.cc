#include "engine/duck/duck_row_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "base/parallel.h"
#include "codec/position_set.h"
#include "duckdb/parallel/task_scheduler.hpp"
#include "engine/duck/delete_loader.h"
#include "engine/duck/partition_router.h"
#include "engine/duck/row_checks.h"
#include "engine/duck/types.h"
#include "engine/task_snapshot.h"
#include "table/lineage.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;

// The columns of a change query.
constexpr idx_t kActionColumn = 0;
constexpr idx_t kAddressFileColumn = 1;
constexpr idx_t kAddressPositionColumn = 2;
constexpr idx_t kFirstValueColumn = 3;

// Checks new rows, counts them and passes them on. The lineage that they lack is NULL.
class InsertConsumer final : public ChunkConsumer {
 public:
  InsertConsumer(const Schema& schema, std::unique_ptr<ChunkConsumer> next, std::atomic<std::int64_t>& count)
      : schema_(schema), types_(ToDuckTypes(schema.columns)), next_(std::move(next)), count_(count) {}

  void Consume(duckdb::DataChunk& rows) override {
    if (rows.size() == 0) return;
    duckdb::DataChunk whole;
    for (duckdb::Vector& column : rows.data) whole.data.emplace_back(column);
    while (whole.ColumnCount() < types_.size())
      whole.data.emplace_back(duckdb::Value(duckdb::LogicalType::BIGINT));
    whole.SetCardinality(rows);
    if (whole.GetTypes() != types_)
      throw duckdb::InternalException("rows reached the sink without the table's types");
    CheckRows(schema_, whole);
    count_ += static_cast<std::int64_t>(rows.size());
    next_->Consume(whole);
  }

  void Finish() override { next_->Finish(); }

 private:
  const Schema& schema_;
  const duckdb::vector<duckdb::LogicalType> types_;
  std::unique_ptr<ChunkConsumer> next_;
  std::atomic<std::int64_t>& count_;
};

// What change queries have done to the target's rows. All threads share it.
struct RowLedger {
  std::mutex mutex;
  std::map<std::int64_t, std::shared_ptr<PositionSet>> gone_by_file;
  ApplyResult result;
};

// Records which rows go, and passes on those that come.
class ChangeConsumer final : public ChunkConsumer {
 public:
  ChangeConsumer(RowLedger& ledger, std::unique_ptr<ChunkConsumer> inserts)
      : ledger_(ledger), inserts_(std::move(inserts)) {}

  void Consume(duckdb::DataChunk& changes) override {
    duckdb::SelectionVector incoming(changes.size());
    const idx_t count = Record(changes, incoming);
    if (count == 0) return;
    duckdb::DataChunk values;
    for (idx_t i = kFirstValueColumn; i < changes.ColumnCount(); ++i)
      values.data.emplace_back(changes.data[i], incoming, count);
    values.SetCardinality(count);
    inserts_->Consume(values);
  }

  void Finish() override { inserts_->Finish(); }

 private:
  // Selects the rows that bring new values, and returns their number.
  idx_t Record(duckdb::DataChunk& changes, duckdb::SelectionVector& incoming) {
    for (idx_t i = 0; i < kFirstValueColumn; ++i) changes.data[i].Flatten(changes.size());
    const auto* actions = duckdb::FlatVector::GetData<std::int8_t>(changes.data[kActionColumn]);
    const auto* files = duckdb::FlatVector::GetData<std::int64_t>(changes.data[kAddressFileColumn]);
    const auto* positions = duckdb::FlatVector::GetData<std::int64_t>(changes.data[kAddressPositionColumn]);

    const std::scoped_lock lock(ledger_.mutex);
    RowCounts& counts = ledger_.result.counts;
    idx_t count = 0;
    for (idx_t row = 0; row < changes.size(); ++row) {
      if (duckdb::FlatVector::IsNull(changes.data[kActionColumn], row)) continue;
      const auto action = static_cast<RowAction>(actions[row]);
      if (action == RowAction::kInsert) {
        ++counts.inserted;
      } else if (Remove({files[row], positions[row]}, action)) {
        ++(action == RowAction::kUpdate ? counts.updated : counts.deleted);
      }
      if (action == RowAction::kInsert || action == RowAction::kUpdate) incoming.set_index(count++, row);
    }
    return count;
  }

  bool Remove(RowAddress row, RowAction action) {
    std::shared_ptr<PositionSet>& gone = ledger_.gone_by_file[row.file];
    if (!gone) gone = std::make_shared<PositionSet>();
    if (gone->Add(row.position)) return true;
    if (action == RowAction::kDeleteAgain) return false;
    ledger_.result.changed_twice = row;
    throw Error(ErrorCode::kInvalid, {.what = "a row was changed twice"});
  }

  RowLedger& ledger_;
  std::unique_ptr<ChunkConsumer> inserts_;
};

class DuckRowWriter final : public RowWriter {
 public:
  DuckRowWriter(QueryRunner& runner, ObjectStore& store, TableDefinition definition, WriteLayout layout)
      : runner_(runner),
        store_(store),
        definition_(std::move(definition)),
        files_(runner.Context(), definition_.partitioning, std::move(layout)),
        router_(files_, definition_, runner.Scope().GetHost().GetCancellation()) {}

  ~DuckRowWriter() override {
    if (keep_) return;
    try {
      for (const std::string& location : files_.LocationsUsed()) store_.Delete(location);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no version names these files.
    }
  }

  std::int64_t Insert(const sql::SqlText& query) override {
    std::atomic<std::int64_t> count = 0;
    runner_.Drain(query, [&] { return NewInsertConsumer(count); });
    return count;
  }

  ApplyResult Apply(const sql::SqlText& query, const Snapshot& target) override {
    std::atomic<std::int64_t> count = 0;
    ledger_.result = {};
    try {
      runner_.Drain(query,
                    [&] { return std::make_unique<ChangeConsumer>(ledger_, NewInsertConsumer(count)); });
    } catch (const Error&) {
      if (!ledger_.result.changed_twice) throw;
    }
    target_ = runner_.Scope().FindSource(target);
    if (const auto repeated = target_ != nullptr ? target_->RepeatedFile() : std::nullopt) {
      throw Error(ErrorCode::kCorrupt,
                  {.what = "the table lists a data file twice, so its rows cannot be changed",
                   .where = *repeated,
                   .next = "rewrite the table with INSERT OVERWRITE t SELECT * FROM t"});
    }
    return ledger_.result;
  }

  FileChanges Finish(Survivors survivors) override {
    FileChanges changes;
    std::vector<ScanTask> to_copy;
    for (ScanTask& task : ChangedTasks()) {
      const std::optional<std::int64_t> rows = task.file.record_count;
      const bool is_emptied = rows && task.pending_deletes->CountBelow(*rows) == rows;
      if (!is_emptied && survivors == Survivors::kStay) {
        changes.deleted.push_back({std::move(task.file), task.pending_deletes});
        continue;
      }
      changes.removed.push_back(task.file);
      if (!is_emptied) to_copy.push_back(std::move(task));
    }
    if (!to_copy.empty()) CopyRows(std::move(to_copy));
    runner_.Call(
        [&] { router_.Finish(duckdb::TaskScheduler::GetScheduler(runner_.Context()).NumberOfThreads()); });
    changes.added = files_.ClosedFiles();
    return changes;
  }

  void Keep() override { keep_ = true; }

 private:
  std::unique_ptr<ChunkConsumer> NewInsertConsumer(std::atomic<std::int64_t>& count) {
    return std::make_unique<InsertConsumer>(definition_.schema, router_.NewConsumer(), count);
  }

  // The tasks that lost rows, each with all that it has lost by position for its pending deletes.
  std::vector<ScanTask> ChangedTasks() {
    std::vector<ScanTask> tasks;
    tasks.reserve(ledger_.gone_by_file.size());
    for (const auto& [file, gone] : ledger_.gone_by_file) tasks.push_back(target_->Task(file));
    const std::vector<std::pair<std::int64_t, std::shared_ptr<PositionSet>>> gone(
        ledger_.gone_by_file.begin(), ledger_.gone_by_file.end());
    DeleteLoader& deletes = runner_.Scope().Deletes();
    ParallelFor(tasks.size(), [&](std::size_t i) {
      gone[i].second->AddAll(deletes.DeletedByPosition(tasks[i]));
      tasks[i].pending_deletes = gone[i].second;
      std::erase_if(tasks[i].deletes,
                    [](const auto& file) { return file->kind != DeleteFile::Kind::kEquality; });
    });
    return tasks;
  }

  void CopyRows(std::vector<ScanTask> tasks) {
    const StoredRelation& target = target_->Relation();
    TableDefinition table = definition_;
    std::string columns = "*";
    if (!files_.Layout().lineage.empty()) {
      table.schema.columns.resize(table.schema.columns.size() - LineageColumns().size());
      columns += fmt::format(", {}, {}", kRowIdColumn, kLastUpdatedColumn);
    }
    const std::string name = runner_.Scope().Lend(StoredRelation{
        target.name, MakeTaskSnapshot(std::move(table), target.snapshot->Mapping(), std::move(tasks))});
    Insert(
        fmt::format("SELECT {} FROM {}.{}", columns, sql::QuoteName(kLentNamespace), sql::QuoteName(name)));
  }

  QueryRunner& runner_;
  ObjectStore& store_;
  const TableDefinition definition_;
  FileFactory files_;
  PartitionRouter router_;
  RowLedger ledger_;
  ScanSource* target_ = nullptr;
  bool keep_ = false;
};

}  // namespace

std::unique_ptr<RowWriter> MakeRowWriter(QueryRunner& runner, ObjectStore& store,
                                         const TableDefinition& definition, WriteLayout layout) {
  TableDefinition written = definition;
  // The sink treats lineage as two more columns of the table.
  std::ranges::copy(layout.lineage, std::back_inserter(written.schema.columns));
  std::ranges::copy(layout.lineage, std::back_inserter(layout.columns));
  std::unique_ptr<RowWriter> writer;
  runner.Call([&] {
    writer = std::make_unique<DuckRowWriter>(runner, store, std::move(written), std::move(layout));
  });
  return writer;
}

}  // namespace lochan::engine
