#include "engine/duck/row_sorter.h"

#include <malloc.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "base/parallel.h"
#include "duckdb/common/sorting/sort.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/parallel/interrupt.hpp"
#include "duckdb/parallel/thread_context.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "engine/duck/field_vector.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using duckdb::LogicalType;

// What DuckDB's operators ask of the thread that runs them.
struct Worker {
  explicit Worker(duckdb::ClientContext& context) : thread(context), execution(context, thread, nullptr) {}

  duckdb::ThreadContext thread;
  duckdb::ExecutionContext execution;
  duckdb::InterruptState interrupt;
};

// Blocks that are evicted go back to the heap of the thread that filled them, from which ours takes nothing.
// Unless they are returned to the system now and then, the process grows to near twice the memory limit.
constexpr idx_t kChunksBetweenTrims = 256;

bool IsOwnKey(const SortField& field, const Type& source) {
  return field.transform.kind == TransformKind::kIdentity && !source.IsFloatingPoint();
}

Type KeyType(const SortField& field, const Type& source) {
  if (source.IsFloatingPoint()) return {.kind = TypeKind::kLong};
  return field.transform.ResultType(source);
}

// An integer that sorts as Iceberg sorts the number: -0.0 before 0.0, and NaN last.
std::int64_t Rank(double number) {
  constexpr std::int64_t kLast = std::numeric_limits<std::int64_t>::max();
  if (std::isnan(number)) return kLast;
  const auto bits = std::bit_cast<std::int64_t>(number);
  return bits < 0 ? bits ^ kLast : bits;
}

Value KeyOf(const Value& value, const SortField& field, const Type& source) {
  if (const auto* number = std::get_if<double>(&value)) return Rank(*number);
  return field.transform.Apply(value, source);
}

}  // namespace

std::unique_ptr<RowSorter> RowSorter::Make(duckdb::ClientContext& context, const WriteLayout& layout,
                                           const SortOrder& order) {
  if (layout.cells)
    return std::make_unique<RowSorter>(context, layout,
                                       SortOrder{{.source = layout.cells->Columns().front()}});
  const Schema schema{.columns = layout.columns};
  SortOrder deciding;
  for (const SortField& field : order) {
    if (field.transform.kind == TransformKind::kVoid) continue;
    const Field* source = schema.FindField(field.source);
    if (source == nullptr || !field.transform.Accepts(source->type)) return nullptr;
    deciding.push_back(field);
  }
  return deciding.empty() ? nullptr : std::make_unique<RowSorter>(context, layout, deciding);
}

// Keys are columns of their own: DuckDB would rebuild a column from its key, which may have lost something.
RowSorter::RowSorter(duckdb::ClientContext& context, const WriteLayout& layout, SortOrder order)
    : context_(context),
      schema_{.columns = layout.columns},
      cells_(layout.cells),
      order_(std::move(order)),
      keyed_types_(ToDuckTypes(layout.columns)) {
  duckdb::vector<duckdb::BoundOrderByNode> keys;
  for (const SortField& field : order_) {
    const LogicalType type = ToDuckType(KeyType(field, schema_.FindField(field.source)->type));
    keys.emplace_back(
        field.descending ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
        field.nulls_first ? duckdb::OrderByNullType::NULLS_FIRST : duckdb::OrderByNullType::NULLS_LAST,
        duckdb::make_uniq<duckdb::BoundReferenceExpression>(type, keyed_types_.size()));
    keyed_types_.push_back(type);
  }
  if (cells_) {
    keys.emplace(
        keys.begin(), duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_FIRST,
        duckdb::make_uniq<duckdb::BoundReferenceExpression>(LogicalType::INTEGER, keyed_types_.size()));
    keyed_types_.emplace_back(LogicalType::INTEGER);
  }
  duckdb::vector<idx_t> kept(layout.columns.size());
  std::iota(kept.begin(), kept.end(), 0);
  context.RunFunctionInTransaction(
      [&] { sort_ = std::make_unique<duckdb::Sort>(context, keys, keyed_types_, kept); });
}

RowSorter::~RowSorter() = default;

void RowSorter::Sort(duckdb::unique_ptr<duckdb::ColumnDataCollection> rows, std::size_t threads,
                     const Cancellation& cancellation,
                     const std::function<void(duckdb::DataChunk&)>& consume) const {
  duckdb::DataChunk sorted;
  sorted.Initialize(context_, rows->Types());
  const auto runs = sort_->GetGlobalSinkState(context_);
  Gather(*rows, threads, cancellation, *runs);
  rows.reset();

  Worker worker(context_);
  duckdb::OperatorSinkFinalizeInput gathered{*runs, worker.interrupt};
  sort_->Finalize(context_, gathered);
  const auto merge = sort_->GetGlobalSourceState(context_, *runs);
  const auto cursor = sort_->GetLocalSourceState(worker.execution, *merge);
  duckdb::OperatorSourceInput source{*merge, *cursor, worker.interrupt};
  while (sort_->GetData(worker.execution, sorted, source) == duckdb::SourceResultType::HAVE_MORE_OUTPUT) {
    cancellation.ThrowIfRequested();
    consume(sorted);
    sorted.Reset();
  }
}

void RowSorter::Gather(const duckdb::ColumnDataCollection& rows, std::size_t threads,
                       const Cancellation& cancellation, duckdb::GlobalSinkState& runs) const {
  duckdb::ColumnDataParallelScanState scan;
  rows.InitializeScan(scan);
  const auto gather_share = [&](std::size_t /*share*/) {
    Worker worker(context_);
    const auto run = sort_->GetLocalSinkState(worker.execution);
    duckdb::OperatorSinkInput sink{runs, *run, worker.interrupt};
    duckdb::DataChunk chunk;
    duckdb::DataChunk keyed;
    rows.InitializeScanChunk(chunk);
    keyed.Initialize(context_, keyed_types_);
    idx_t chunks = 0;
    for (duckdb::ColumnDataLocalScanState cursor; rows.Scan(scan, cursor, chunk);) {
      cancellation.ThrowIfRequested();
      if (++chunks % kChunksBetweenTrims == 0) malloc_trim(0);
      AddKeys(chunk, keyed);
      sort_->Sink(worker.execution, keyed, sink);
    }
    duckdb::OperatorSinkCombineInput finished{runs, *run, worker.interrupt};
    sort_->Combine(worker.execution, finished);
  };
  ParallelFor(std::min<std::size_t>(threads, (rows.Count() / DEFAULT_ROW_GROUP_SIZE) + 1), gather_share,
              threads);
}

void RowSorter::AddKeys(duckdb::DataChunk& rows, duckdb::DataChunk& keyed) const {
  keyed.Reset();
  keyed.SetCardinality(rows.size());
  for (idx_t i = 0; i < rows.ColumnCount(); ++i) keyed.data[i].Reference(rows.data[i]);
  for (std::size_t i = 0; i < order_.size(); ++i) {
    const SortField& field = order_[i];
    const Type& source = schema_.FindField(field.source)->type;
    const duckdb::Vector& values = FieldVector(rows, schema_, field.source);
    duckdb::Vector& keys = keyed.data[rows.ColumnCount() + i];
    if (IsOwnKey(field, source)) {
      keys.Reference(values);
      continue;
    }
    const Type type = KeyType(field, source);
    for (idx_t row = 0; row < rows.size(); ++row)
      keys.SetValue(row, ToDuckValue(KeyOf(ReadValue(values, row), field, source), type));
  }
  if (!cells_) return;
  std::ranges::transform(PlacesOf(rows, schema_, *cells_),
                         duckdb::FlatVector::GetData<std::int32_t>(keyed.data.back()), &Cells::Place::cell);
}

}  // namespace lochan::engine
