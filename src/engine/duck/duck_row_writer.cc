#include "engine/duck/duck_row_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "codec/position_set.h"
#include "engine/duck/delete_loader.h"
#include "engine/duck/query_runner.h"
#include "engine/duck/table_output.h"
#include "engine/task_snapshot.h"
#include "table/changes.h"
#include "table/lineage.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;

// The columns of a change query.
constexpr idx_t kActionColumn = 0;
constexpr idx_t kAddressFileColumn = 1;
constexpr idx_t kAddressPositionColumn = 2;
constexpr idx_t kFirstValueColumn = 3;

// Passes new rows on to the table's files and, if there is one, to its feed.
class NewRows final : public ChunkConsumer {
 public:
  NewRows(TableOutput& table, TableOutput* feed, std::size_t columns)
      : table_(table.NewConsumer()),
        feed_(feed != nullptr ? feed->NewConsumer() : nullptr),
        columns_(columns) {}

  void Consume(duckdb::DataChunk& rows) override {
    Consume(rows, [](idx_t /*row*/) { return kInserted; });
  }

  template <typename ChangeType>
  void Consume(duckdb::DataChunk& rows, const ChangeType& type_of) {
    table_->Consume(rows);
    if (!feed_) return;
    duckdb::DataChunk changes;
    for (std::size_t i = 0; i < columns_; ++i) changes.data.emplace_back(rows.data[i]);
    auto* types = duckdb::FlatVector::GetData<duckdb::string_t>(
        changes.data.emplace_back(duckdb::LogicalType::VARCHAR));
    for (idx_t row = 0; row < rows.size(); ++row) types[row] = duckdb::string_t(type_of(row));
    changes.SetCardinality(rows);
    feed_->Consume(changes);
  }

  void Finish() override {
    table_->Finish();
    if (feed_) feed_->Finish();
  }

 private:
  std::unique_ptr<ChunkConsumer> table_;
  std::unique_ptr<ChunkConsumer> feed_;
  std::size_t columns_;
};

// By the number of their file.
using Positions = std::map<std::int64_t, std::shared_ptr<PositionSet>>;

// False if it was there already.
bool AddRow(Positions& positions, RowAddress row) {
  std::shared_ptr<PositionSet>& set = positions[row.file];
  if (!set) set = std::make_shared<PositionSet>();
  return set->Add(row.position);
}

// What change queries have done to the target's rows. All threads share it.
struct RowLedger {
  std::mutex mutex;
  Positions gone;
  // The same rows by kind, for a feed.
  bool tells_kinds = false;
  Positions updated;
  Positions deleted;
  ApplyResult result;
};

// Records which rows go, and passes on those that come.
class ChangeConsumer final : public ChunkConsumer {
 public:
  ChangeConsumer(RowLedger& ledger, std::unique_ptr<NewRows> inserts)
      : ledger_(ledger), inserts_(std::move(inserts)) {}

  void Consume(duckdb::DataChunk& changes) override {
    duckdb::SelectionVector incoming(changes.size());
    const idx_t count = Record(changes, incoming);
    if (count == 0) return;
    duckdb::DataChunk values;
    for (idx_t i = kFirstValueColumn; i < changes.ColumnCount(); ++i)
      values.data.emplace_back(changes.data[i], incoming, count);
    values.SetCardinality(count);
    const auto* actions = duckdb::FlatVector::GetData<std::int8_t>(changes.data[kActionColumn]);
    inserts_->Consume(values, [&](idx_t row) {
      return static_cast<RowAction>(actions[incoming.get_index(row)]) == RowAction::kInsert ? kInserted
                                                                                            : kAfterUpdate;
    });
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
    RowTally& counts = ledger_.result.counts;
    idx_t count = 0;
    for (idx_t row = 0; row < changes.size(); ++row) {
      if (duckdb::FlatVector::IsNull(changes.data[kActionColumn], row)) continue;
      const auto action = static_cast<RowAction>(actions[row]);
      if (action == RowAction::kInsert) {
        ++counts.inserted;
      } else if (action == RowAction::kCountSource) {
        ledger_.result.source_rows = files[row];
      } else if (Remove({files[row], positions[row]}, action)) {
        ++(action == RowAction::kUpdate ? counts.updated : counts.deleted);
      }
      if (action == RowAction::kInsert || action == RowAction::kUpdate) incoming.set_index(count++, row);
    }
    return count;
  }

  bool Remove(RowAddress row, RowAction action) {
    if (AddRow(ledger_.gone, row)) {
      if (ledger_.tells_kinds) AddRow(action == RowAction::kUpdate ? ledger_.updated : ledger_.deleted, row);
      return true;
    }
    if (action == RowAction::kDeleteAgain) return false;
    ledger_.result.changed_twice = row;
    throw Error(ErrorCode::kInvalid, {.what = "a row was changed twice"});
  }

  RowLedger& ledger_;
  std::unique_ptr<NewRows> inserts_;
};

class DuckRowWriter final : public RowWriter {
 public:
  DuckRowWriter(QueryRunner& runner, ObjectStore& store, TableDefinition definition, WriteLayout layout)
      : runner_(runner),
        definition_(std::move(definition)),
        keeps_lineage_(!layout.lineage.empty()),
        feeds_appends_(layout.feeds_appends),
        table_(runner, store, definition_, layout, layout.lineage) {
    if (!layout.new_feed_location) return;
    layout.new_location = layout.new_feed_location;
    feed_ = std::make_unique<TableOutput>(runner, store, definition_, std::move(layout),
                                          std::vector{ChangeTypeColumn()});
    ledger_.tells_kinds = true;
  }

  std::int64_t Insert(const sql::SqlText& query) override {
    return Drain(query, NeedsFeed() ? feed_.get() : nullptr);
  }

  ApplyResult Apply(const sql::SqlText& query, const Snapshot& target) override {
    ledger_.result = {};
    try {
      runner_.Drain(query,
                    [&] { return std::make_unique<ChangeConsumer>(ledger_, NewConsumer(feed_.get())); });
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

  void Feed(const sql::SqlText& query) override {
    runner_.Drain(query, [&] { return feed_->NewConsumer(); });
  }

  FileChanges Finish(Survivors survivors) override {
    FileChanges changes;
    if (!NeedsFeed()) feed_.reset();
    if (feed_) {
      FeedOldRows(ledger_.updated, kBeforeUpdate);
      FeedOldRows(ledger_.deleted, kDeleted);
      changes.feed = feed_->Finish();
    }
    std::vector<ScanTask> to_copy;
    for (ScanTask& task : ChangedTasks()) {
      const std::optional<std::int64_t> rows = task.file.record_count;
      const bool is_emptied = rows && task.pending_deletes->CountBelow(*rows) == rows;
      // Deletes by position are recorded beside the file's number of rows.
      if (rows && !is_emptied && survivors == Survivors::kStay) {
        changes.deleted.push_back({std::move(task.file), task.pending_deletes});
        continue;
      }
      changes.removed.push_back(task.file);
      if (!is_emptied) to_copy.push_back(std::move(task));
    }
    if (!to_copy.empty()) {
      const std::string lineage =
          keeps_lineage_ ? fmt::format(", {}, {}", kRowIdColumn, kLastUpdatedColumn) : "";
      changes.copied_rows = Drain("SELECT *" + lineage + " FROM " + Lend(std::move(to_copy)), nullptr);
    }
    changes.added = table_.Finish();
    return changes;
  }

  void Keep() override {
    table_.Keep();
    if (feed_) feed_->Keep();
  }

 private:
  // While whole files come and go, they tell the changes themselves.
  bool NeedsFeed() const { return feeds_appends_ || !ledger_.gone.empty(); }

  std::unique_ptr<NewRows> NewConsumer(TableOutput* feed) {
    return std::make_unique<NewRows>(table_, feed, definition_.schema.columns.size());
  }

  std::int64_t Drain(const sql::SqlText& query, TableOutput* feed) {
    const std::int64_t before = table_.Count();
    runner_.Drain(query, [&] { return NewConsumer(feed); });
    return table_.Count() - before;
  }

  // The tasks that lost rows, each with all that it has lost by position for its pending deletes.
  std::vector<ScanTask> ChangedTasks() {
    std::vector<ScanTask> tasks;
    tasks.reserve(ledger_.gone.size());
    for (const auto& [file, gone] : ledger_.gone) tasks.push_back(target_->Task(file));
    const std::vector<std::pair<std::int64_t, std::shared_ptr<PositionSet>>> gone(ledger_.gone.begin(),
                                                                                  ledger_.gone.end());
    DeleteLoader& deletes = runner_.Scope().Deletes();
    ParallelFor(tasks.size(), [&](std::size_t i) {
      gone[i].second->AddAll(deletes.DeletedByPosition(tasks[i]));
      tasks[i].pending_deletes = gone[i].second;
      std::erase_if(tasks[i].deletes,
                    [](const auto& file) { return file->kind != DeleteFile::Kind::kEquality; });
    });
    return tasks;
  }

  void FeedOldRows(const Positions& rows, const char* change_type) {
    std::vector<ScanTask> tasks;
    for (const auto& [number, positions] : rows) {
      const DataFile& file = target_->Task(number).file;
      tasks.push_back(
          {.file = file, .except = std::make_shared<const ScanTask>(ScanTask{file, {}, positions})});
    }
    if (!tasks.empty()) Feed(fmt::format("SELECT *, '{}' FROM {}", change_type, Lend(std::move(tasks))));
  }

  // Under the columns that the table will have, whose types may be wider than those of the tasks' bounds.
  std::string Lend(std::vector<ScanTask> tasks) {
    for (ScanTask& task : tasks) task.file.stats.clear();
    const StoredRelation& target = target_->Relation();
    const std::string name = runner_.Scope().Lend(StoredRelation{
        target.name, MakeTaskSnapshot(definition_, target.snapshot->Mapping(), std::move(tasks))});
    return sql::QuoteName(kLentNamespace) + "." + sql::QuoteName(name);
  }

  QueryRunner& runner_;
  const TableDefinition definition_;
  const bool keeps_lineage_;
  const bool feeds_appends_;
  TableOutput table_;
  std::unique_ptr<TableOutput> feed_;
  RowLedger ledger_;
  ScanSource* target_ = nullptr;
};

}  // namespace

std::unique_ptr<RowWriter> MakeRowWriter(QueryRunner& runner, ObjectStore& store,
                                         const TableDefinition& definition, WriteLayout layout) {
  std::unique_ptr<RowWriter> writer;
  runner.Call(
      [&] { writer = std::make_unique<DuckRowWriter>(runner, store, definition, std::move(layout)); });
  return writer;
}

}  // namespace lochan::engine
