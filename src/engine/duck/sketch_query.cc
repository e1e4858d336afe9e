#include "engine/duck/sketch_query.h"

#include <mutex>

#include "engine/duck/plain_values.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

// Iceberg's single values are Parquet's plain ones, decimals apart.
void AddValues(const duckdb::Vector& flat, duckdb::idx_t count, ThetaSketch& sketch) {
  if (flat.GetType().id() != duckdb::LogicalTypeId::DECIMAL) {
    ForEachPlainValue(flat, count, [&](std::string_view value) { sketch.Add(value); });
    return;
  }
  for (duckdb::idx_t row = 0; row < count; ++row) {
    const Value value = ReadValue(flat, row);
    if (!IsNull(value)) sketch.Add(DecimalBytes(std::get<Int128>(value)));
  }
}

struct Totals {
  std::mutex mutex;
  std::vector<ThetaSketch> sketches;
};

class SketchConsumer final : public ChunkConsumer {
 public:
  explicit SketchConsumer(Totals& totals) : totals_(totals), sketches_(totals.sketches.size()) {}

  void Consume(duckdb::DataChunk& rows) override {
    rows.Flatten();
    for (std::size_t i = 0; i < sketches_.size(); ++i) AddValues(rows.data[i], rows.size(), sketches_[i]);
  }

  void Finish() override {
    const std::scoped_lock lock(totals_.mutex);
    for (std::size_t i = 0; i < sketches_.size(); ++i) totals_.sketches[i].Merge(sketches_[i]);
  }

 private:
  Totals& totals_;
  std::vector<ThetaSketch> sketches_;
};

}  // namespace

std::vector<ThetaSketch> SketchQuery(QueryRunner& runner, const sql::SqlText& query) {
  Totals totals;
  runner.Inspect(query, [&](const QueryShape& shape, duckdb::LogicalOperator& /*plan*/) {
    totals.sketches.resize(shape.types.size());
  });
  runner.Drain(query, [&] { return std::make_unique<SketchConsumer>(totals); });
  return std::move(totals.sketches);
}

}  // namespace lochan::engine
