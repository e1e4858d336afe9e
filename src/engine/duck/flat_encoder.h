// Encodes row groups in DuckDB's place where all columns are plain ones, in half its time. DuckDB still
// writes the file's schema. Thread-safe.
#pragma once

#include <optional>
#include <vector>

#include "codec/parquet_encoder.h"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "table/table.h"

namespace lochan::engine {

class FlatEncoder {
 public:
  // Nullopt if a column's type, or the codec, is one that only DuckDB writes.
  static std::optional<FlatEncoder> For(const WriteLayout& layout);

  // `stats` are those of `rows`, a column each.
  std::vector<parquet::EncodedChunk> Encode(const duckdb::ColumnDataCollection& rows,
                                            const std::vector<ColumnStats>& stats) const;

 private:
  explicit FlatEncoder(parquet::PageCodec codec) : codec_(codec) {}

  parquet::PageCodec codec_;
};

}  // namespace lochan::engine
