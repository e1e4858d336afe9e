#include "engine/duck/table_output.h"

#include "duckdb/parallel/task_scheduler.hpp"
#include "engine/duck/query_runner.h"
#include "engine/duck/row_checks.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

// The only hidden columns that rows may lack are those of lineage, and stamps.
class CheckingConsumer final : public ChunkConsumer {
 public:
  CheckingConsumer(const Schema& schema, std::unique_ptr<ChunkConsumer> next,
                   std::atomic<std::int64_t>& count)
      : schema_(schema), types_(ToDuckTypes(schema.columns)), next_(std::move(next)), count_(count) {}

  void Consume(duckdb::DataChunk& rows) override {
    if (rows.size() == 0) return;
    duckdb::DataChunk whole;
    for (duckdb::Vector& column : rows.data) whole.data.emplace_back(column);
    while (whole.ColumnCount() < types_.size())
      whole.data.emplace_back(duckdb::Value(types_[whole.ColumnCount()]));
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

TableDefinition WithColumns(TableDefinition definition, const std::vector<Field>& more) {
  definition.schema.columns.insert(definition.schema.columns.end(), more.begin(), more.end());
  return definition;
}

WriteLayout WithColumns(WriteLayout layout, const std::vector<Field>& more) {
  layout.columns.insert(layout.columns.end(), more.begin(), more.end());
  return layout;
}

}  // namespace

TableOutput::TableOutput(QueryRunner& runner, ObjectStore& store, TableDefinition definition,
                         WriteLayout layout, const std::vector<Field>& hidden)
    : runner_(runner),
      store_(store),
      definition_(WithColumns(std::move(definition), hidden)),
      files_(runner.Context(), definition_.partitioning, WithColumns(std::move(layout), hidden)),
      router_(files_, definition_, runner.Scope().GetHost().GetCancellation()) {}

TableOutput::~TableOutput() {
  if (keep_) return;
  try {
    for (const std::string& location : files_.LocationsUsed()) store_.Delete(location);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no version names these files.
  }
}

std::unique_ptr<ChunkConsumer> TableOutput::NewConsumer() {
  return std::make_unique<CheckingConsumer>(definition_.schema, router_.NewConsumer(), count_);
}

std::vector<DataFile> TableOutput::Finish() {
  runner_.Call(
      [&] { router_.Finish(duckdb::TaskScheduler::GetScheduler(runner_.Context()).NumberOfThreads()); });
  return files_.ClosedFiles();
}

}  // namespace lochan::engine
