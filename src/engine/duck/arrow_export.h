// DuckDB's chunks as Arrow's record batches. What Arrow has no type for becomes text.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "codec/arrow_stream.h"
#include "duckdb/common/arrow/appender/append_data.hpp"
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
  void Start(duckdb::idx_t rows);

  duckdb::ClientContext& context_;
  const duckdb::LogicalType type_;  // A struct of the columns.
  duckdb::unique_ptr<duckdb::ArrowAppendData> rows_;
  // Of each column's two buffers in the last batch, which the next is likely to resemble.
  std::vector<std::pair<std::size_t, std::size_t>> last_sizes_;
  std::size_t bytes_ = 0;
};

}  // namespace lochan::engine
