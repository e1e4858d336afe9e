// What change queries have done to the rows of their target.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "codec/position_set.h"
#include "engine/duck/query_runner.h"
#include "engine/row_writer.h"

namespace lochan::engine {

// By the number of their file.
using Positions = std::map<std::int64_t, std::shared_ptr<PositionSet>>;

// The rows of one chunk of a change query that bring new values.
class IncomingRows {
 public:
  IncomingRows(duckdb::DataChunk& changes, const duckdb::SelectionVector& chosen, duckdb::idx_t count);

  duckdb::DataChunk& Values() { return values_; }
  // Nullopt for an insert.
  std::optional<RowAddress> Replaced(duckdb::idx_t row) const;

 private:
  duckdb::DataChunk& changes_;
  const duckdb::SelectionVector& chosen_;
  duckdb::DataChunk values_;
};

// Takes one thread's share of them.
class IncomingConsumer {
 public:
  virtual ~IncomingConsumer() = default;

  virtual void Take(IncomingRows& rows) = 0;
  virtual void Finish() = 0;
};

class RowLedger {
 public:
  explicit RowLedger(QueryRunner& runner) : runner_(runner) {}

  // As RowWriter::Apply.
  ApplyResult Apply(const sql::SqlText& query, const Snapshot& target,
                    const std::function<std::unique_ptr<IncomingConsumer>()>& make_consumer);

  // From here on Updated and Deleted are kept too.
  void TellKinds() { tells_kinds_ = true; }
  const Positions& Gone() const { return gone_; }
  const Positions& Updated() const { return updated_; }
  const Positions& Deleted() const { return deleted_; }
  // Null until a query has read the target.
  ScanSource* Target() const { return target_; }

 private:
  class Consumer;

  duckdb::idx_t Record(duckdb::DataChunk& changes, duckdb::SelectionVector& incoming);
  bool Remove(RowAddress row, RowAction action);

  QueryRunner& runner_;
  ScanSource* target_ = nullptr;
  std::mutex mutex_;
  Positions gone_;
  bool tells_kinds_ = false;
  Positions updated_;
  Positions deleted_;
  ApplyResult result_;
};

// A name by which queries read `tasks` with these columns, whose types may be wider than those of the bounds.
std::string LendTasks(QueryRunner& runner, const std::string& label, const TableDefinition& definition,
                      const ColumnMapping& mapping, std::vector<ScanTask> tasks);

}  // namespace lochan::engine
