#include "engine/duck/arrow_query.h"

#include <limits>

#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/main/prepared_statement_data.hpp"
#include "engine/duck/batch_queue.h"
#include "engine/duck/errors.h"
#include "engine/duck/own_collector.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using duckdb::unique_ptr;

constexpr std::size_t kFirstBytes = std::size_t{4} << 20;
constexpr std::size_t kQueuedBytesPerThread = std::size_t{16} << 20;

class ArrowCollector final : public OwnCollector {
 public:
  ArrowCollector(duckdb::PhysicalPlan& owner, duckdb::PreparedStatementData& data,
                 duckdb::ClientContext& context, BatchQueue& queue)
      : OwnCollector(owner, data, context),
        queue_(queue),
        is_ordered_(duckdb::PhysicalPlanGenerator::PreserveInsertionOrder(context, plan)),
        has_stretches_(is_ordered_ && duckdb::PhysicalPlanGenerator::UseBatchIndex(context, plan)) {}

  bool ParallelSink() const override { return !is_ordered_ || has_stretches_; }
  bool SinkOrderDependent() const override { return is_ordered_ && !has_stretches_; }
  duckdb::OperatorPartitionInfo RequiredPartitionInfo() const override {
    return has_stretches_ ? duckdb::OperatorPartitionInfo::BatchIndex()
                          : duckdb::OperatorPartitionInfo::NoPartitionInfo();
  }

  unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(duckdb::ExecutionContext& /*context*/) const override {
    return duckdb::make_uniq<ThreadState>(context_, types);
  }

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& /*context*/, duckdb::DataChunk& chunk,
                              duckdb::OperatorSinkInput& input) const override {
    auto& state = input.local_state.Cast<ThreadState>();
    if (has_stretches_) state.stretch = state.partition_info.batch_index.GetIndex();
    TellPlace(state);
    if (queue_.Pause(state.stretch, input.interrupt_state)) return duckdb::SinkResultType::BLOCKED;
    CalledByDuckDb([&] { state.builder.Append(chunk); });
    if (state.builder.IsFull()) Flush(state);
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkNextBatchType NextBatch(duckdb::ExecutionContext& /*context*/,
                                      duckdb::OperatorSinkNextBatchInput& input) const override {
    Flush(input.local_state.Cast<ThreadState>());
    return duckdb::SinkNextBatchType::READY;
  }

  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext& /*context*/,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    Flush(input.local_state.Cast<ThreadState>());
    return duckdb::SinkCombineResultType::FINISHED;
  }

 private:
  struct ThreadState final : duckdb::LocalSinkState {
    ThreadState(duckdb::ClientContext& context, const duckdb::vector<duckdb::LogicalType>& column_types)
        : builder(context, column_types) {}

    BatchBuilder builder;
    idx_t stretch = 0;  // Of the rows in the builder.
  };

  void TellPlace(const ThreadState& state) const {
    if (has_stretches_) queue_.Advance(state.partition_info.min_batch_index.GetIndex());
  }

  void Flush(ThreadState& state) const {
    if (auto batch = state.builder.Finish()) queue_.Push(state.stretch, *std::move(batch));
    TellPlace(state);
  }

  BatchQueue& queue_;
  const bool is_ordered_;
  const bool has_stretches_;
};

class RunningQuery final : public ArrowSource {
 public:
  RunningQuery(QueryRunner& runner, sql::SqlText query)
      : runner_(runner),
        query_(std::move(query)),
        queue_(kQueuedBytesPerThread * runner.Context().db->NumberOfThreads()) {}

  ~RunningQuery() override {
    if (!pending_) return;
    runner_.Context().interrupted = true;
    runner_.Context().CancelTransaction();
  }

  QueryShape Start() {
    pending_ = runner_.Start(query_,
                             [this](duckdb::ClientContext& context,
                                    duckdb::PreparedStatementData& data) -> duckdb::PhysicalOperator& {
                               return data.physical_plan->Make<ArrowCollector>(data, context, queue_);
                             });
    QueryShape shape{pending_->names, pending_->types};
    runner_.Call([&] { schema_ = ExportSchema(runner_.Context(), shape); });
    while (pending_ && queue_.DueBytes() < kFirstBytes) Work();
    return shape;
  }

  SharedSchema GetSchema() const override { return schema_; }

  ArrowBatch Next() override {
    while (true) {
      runner_.Scope().GetHost().GetCancellation().ThrowIfRequested();
      if (ArrowBatch batch = queue_.Pop(); batch || !pending_) return batch;
      Work();
    }
  }

 private:
  void Work() {
    using State = duckdb::PendingExecutionResult;
    const State state = runner_.Step(query_, *pending_);
    if (state == State::BLOCKED || state == State::NO_TASKS_AVAILABLE) queue_.Wait();
    if (state != State::EXECUTION_FINISHED) return;
    pending_.reset();
    queue_.Advance(std::numeric_limits<idx_t>::max());
  }

  QueryRunner& runner_;
  const sql::SqlText query_;
  BatchQueue queue_;
  SharedSchema schema_;
  unique_ptr<duckdb::PendingQueryResult> pending_;  // Null once it has finished.
};

}  // namespace

ArrowQuery StartArrowQuery(QueryRunner& runner, const sql::SqlText& query) {
  auto running = std::make_unique<RunningQuery>(runner, query);
  QueryShape shape = running->Start();
  return {std::move(shape), std::move(running)};
}

}  // namespace lochan::engine
