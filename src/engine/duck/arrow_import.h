// Arrow's record batches as DuckDB's chunks. Values of a fixed width are not copied.
#pragma once

#include <cstdint>

#include "codec/arrow_stream.h"
#include "duckdb/function/table/arrow.hpp"

namespace lochan::engine {

// Immutable.
struct ArrowColumns {
  // Throws kUnsupported for a type that DuckDB lacks.
  ArrowColumns(duckdb::ClientContext& context, const ArrowSchema& schema);

  duckdb::vector<std::string> names;
  duckdb::vector<duckdb::LogicalType> types;
  duckdb::arrow_column_map_t layouts;
};

struct BatchRange {
  ArrowBatch batch;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// Reads some rows of a batch. One thread at a time.
class ArrowSlice {
 public:
  // With no column `chosen`, it reads them all.
  ArrowSlice(duckdb::ClientContext& context, const BatchRange& range,
             duckdb::vector<duckdb::column_t> chosen);

  // False at the end.
  bool Read(const ArrowColumns& columns, duckdb::DataChunk& chunk);

 private:
  duckdb::ArrowScanLocalState state_;
  duckdb::idx_t end_;
};

}  // namespace lochan::engine
