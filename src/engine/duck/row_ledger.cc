#include "engine/duck/row_ledger.h"

#include "engine/task_snapshot.h"

namespace lochan::engine {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;

// The columns of a change query.
constexpr idx_t kActionColumn = 0;
constexpr idx_t kAddressFileColumn = 1;
constexpr idx_t kAddressPositionColumn = 2;
constexpr idx_t kFirstValueColumn = 3;

RowAction ActionAt(duckdb::DataChunk& changes, idx_t row) {
  return static_cast<RowAction>(FlatVector::GetData<std::int8_t>(changes.data[kActionColumn])[row]);
}

RowAddress AddressAt(duckdb::DataChunk& changes, idx_t row) {
  return {FlatVector::GetData<std::int64_t>(changes.data[kAddressFileColumn])[row],
          FlatVector::GetData<std::int64_t>(changes.data[kAddressPositionColumn])[row]};
}

// False if it was there already.
bool AddRow(Positions& positions, RowAddress row) {
  std::shared_ptr<PositionSet>& set = positions[row.file];
  if (!set) set = std::make_shared<PositionSet>();
  return set->Add(row.position);
}

}  // namespace

IncomingRows::IncomingRows(duckdb::DataChunk& changes, const duckdb::SelectionVector& chosen, idx_t count)
    : changes_(changes), chosen_(chosen) {
  for (idx_t i = kFirstValueColumn; i < changes.ColumnCount(); ++i)
    values_.data.emplace_back(changes.data[i], chosen, count);
  values_.SetCardinality(count);
}

std::optional<RowAddress> IncomingRows::Replaced(idx_t row) const {
  if (ActionAt(changes_, chosen_.get_index(row)) == RowAction::kInsert) return std::nullopt;
  return AddressAt(changes_, chosen_.get_index(row));
}

// Records which rows go, and passes on those that come.
class RowLedger::Consumer final : public ChunkConsumer {
 public:
  Consumer(RowLedger& ledger, std::unique_ptr<IncomingConsumer> next)
      : ledger_(ledger), next_(std::move(next)) {}

  void Consume(duckdb::DataChunk& changes) override {
    duckdb::SelectionVector chosen(changes.size());
    const idx_t count = ledger_.Record(changes, chosen);
    if (count == 0) return;
    IncomingRows rows(changes, chosen, count);
    next_->Take(rows);
  }

  void Finish() override { next_->Finish(); }

 private:
  RowLedger& ledger_;
  std::unique_ptr<IncomingConsumer> next_;
};

ApplyResult RowLedger::Apply(const sql::SqlText& query, const Snapshot& target,
                             const std::function<std::unique_ptr<IncomingConsumer>()>& make_consumer) {
  result_ = {};
  try {
    runner_.Drain(query, [&] { return std::make_unique<Consumer>(*this, make_consumer()); });
  } catch (const Error&) {
    if (!result_.changed_twice) throw;
  }
  target_ = runner_.Scope().FindSource(target);
  if (const auto repeated = target_ != nullptr ? target_->RepeatedFile() : std::nullopt) {
    throw Error(ErrorCode::kCorrupt,
                {.what = "the table lists a data file twice, so its rows cannot be changed",
                 .where = *repeated,
                 .next = "rewrite the table with INSERT OVERWRITE t SELECT * FROM t"});
  }
  return result_;
}

// Selects the rows that bring new values, and returns their number.
idx_t RowLedger::Record(duckdb::DataChunk& changes, duckdb::SelectionVector& incoming) {
  for (idx_t i = 0; i < kFirstValueColumn; ++i) changes.data[i].Flatten(changes.size());
  const std::scoped_lock lock(mutex_);
  RowTally& counts = result_.counts;
  idx_t count = 0;
  for (idx_t row = 0; row < changes.size(); ++row) {
    if (FlatVector::IsNull(changes.data[kActionColumn], row)) continue;
    const RowAction action = ActionAt(changes, row);
    if (action == RowAction::kInsert) {
      ++counts.inserted;
    } else if (action == RowAction::kCountSource) {
      result_.source_rows = AddressAt(changes, row).file;
    } else if (Remove(AddressAt(changes, row), action)) {
      ++(action == RowAction::kUpdate ? counts.updated : counts.deleted);
    }
    if (action == RowAction::kInsert || action == RowAction::kUpdate) incoming.set_index(count++, row);
  }
  return count;
}

bool RowLedger::Remove(RowAddress row, RowAction action) {
  if (AddRow(gone_, row)) {
    if (tells_kinds_) AddRow(action == RowAction::kUpdate ? updated_ : deleted_, row);
    return true;
  }
  if (action == RowAction::kDeleteAgain) return false;
  result_.changed_twice = row;
  throw Error(ErrorCode::kInvalid, {.what = "a row was changed twice"});
}

std::string LendTasks(QueryRunner& runner, const std::string& label, const TableDefinition& definition,
                      const ColumnMapping& mapping, std::vector<ScanTask> tasks) {
  for (ScanTask& task : tasks) task.file.stats.clear();
  const std::string name =
      runner.Scope().Lend(StoredRelation{label, MakeTaskSnapshot(definition, mapping, std::move(tasks))});
  return sql::QuoteName(kLentNamespace) + "." + sql::QuoteName(name);
}

}  // namespace lochan::engine
