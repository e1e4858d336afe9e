// DuckDB's chunks as Arrow's record batches. What Arrow has no type for becomes text.
#pragma once

#include <optional>

#include "codec/arrow_stream.h"
#include "duckdb/common/arrow/arrow_appender.hpp"
#include "engine/duck/query_runner.h"

namespace lochan::engine {

SharedSchema ExportSchema(duckdb::ClientContext& context, const QueryShape& shape);

struct SizedBatch {
  ArrowBatch batch;
  std::size_t bytes = 0;
};

// One thread at a time.
class BatchBuilder {
 public:
  BatchBuilder(duckdb::ClientContext& context, const duckdb::vector<duckdb::LogicalType>& types);

  void Append(duckdb::DataChunk& chunk);
  bool IsFull() const;
  // Nullopt if there are no rows. The builder is then empty.
  std::optional<SizedBatch> Finish();

 private:
  duckdb::ClientContext& context_;
  duckdb::vector<duckdb::LogicalType> types_;
  std::optional<duckdb::ArrowAppender> appender_;
  duckdb::idx_t last_rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace lochan::engine
