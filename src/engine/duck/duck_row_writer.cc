#include "engine/duck/duck_row_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "codec/position_set.h"
#include "engine/duck/delete_loader.h"
#include "engine/duck/group_writer.h"
#include "engine/duck/row_ledger.h"
#include "engine/duck/table_output.h"
#include "table/changes.h"
#include "table/lineage.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;

// Passes new rows on to the table's files and, if there is one, to its feed.
class NewRows final : public ChunkConsumer, public IncomingConsumer {
 public:
  NewRows(TableOutput& table, TableOutput* feed, std::size_t columns)
      : table_(table.NewConsumer()),
        feed_(feed != nullptr ? feed->NewConsumer() : nullptr),
        columns_(columns) {}

  void Consume(duckdb::DataChunk& rows) override {
    Consume(rows, [](idx_t /*row*/) { return kInserted; });
  }

  void Take(IncomingRows& rows) override {
    Consume(rows.Values(), [&](idx_t row) { return rows.Replaced(row) ? kAfterUpdate : kInserted; });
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
    ledger_.TellKinds();
  }

  std::int64_t Insert(const sql::SqlText& query) override {
    return Drain(query, NeedsFeed() ? feed_.get() : nullptr);
  }

  ApplyResult Apply(const sql::SqlText& query, const Snapshot& target) override {
    return ledger_.Apply(query, target, [&] { return NewConsumer(feed_.get()); });
  }

  void Feed(const sql::SqlText& query) override {
    runner_.Drain(query, [&] { return feed_->NewConsumer(); });
  }

  FileChanges Finish(Survivors survivors, const Leaving& /*is_leaving*/) override {
    FileChanges changes;
    if (!NeedsFeed()) feed_.reset();
    if (feed_) {
      FeedOldRows(ledger_.Updated(), kBeforeUpdate);
      FeedOldRows(ledger_.Deleted(), kDeleted);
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
  bool NeedsFeed() const { return feeds_appends_ || !ledger_.Gone().empty(); }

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
    tasks.reserve(ledger_.Gone().size());
    for (const auto& [file, gone] : ledger_.Gone()) tasks.push_back(ledger_.Target()->Task(file));
    const std::vector<std::pair<std::int64_t, std::shared_ptr<PositionSet>>> gone(ledger_.Gone().begin(),
                                                                                  ledger_.Gone().end());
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
      const DataFile& file = ledger_.Target()->Task(number).file;
      tasks.push_back(
          {.file = file, .except = std::make_shared<const ScanTask>(ScanTask{file, {}, positions})});
    }
    if (!tasks.empty()) Feed(fmt::format("SELECT *, '{}' FROM {}", change_type, Lend(std::move(tasks))));
  }

  std::string Lend(std::vector<ScanTask> tasks) {
    const StoredRelation& target = ledger_.Target()->Relation();
    return LendTasks(runner_, target.name, definition_, target.snapshot->Mapping(), std::move(tasks));
  }

  QueryRunner& runner_;
  const TableDefinition definition_;
  const bool keeps_lineage_;
  const bool feeds_appends_;
  TableOutput table_;
  std::unique_ptr<TableOutput> feed_;
  RowLedger ledger_{runner_};
};

}  // namespace

std::unique_ptr<RowWriter> MakeRowWriter(QueryRunner& runner, ObjectStore& store,
                                         const TableDefinition& definition, WriteLayout layout) {
  std::unique_ptr<RowWriter> writer;
  runner.Call([&] {
    if (layout.groups) {
      writer = MakeGroupWriter(runner, store, definition, std::move(layout));
    } else {
      writer = std::make_unique<DuckRowWriter>(runner, store, definition, std::move(layout));
    }
  });
  return writer;
}

}  // namespace lochan::engine
