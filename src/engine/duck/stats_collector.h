// Counts and bounds for the leaves of the rows that go to a file. DuckDB's own statistics of a written file
// forget NaN in all but the last row group, and get wide decimals wrong. One thread at a time.
#pragma once

#include <map>
#include <vector>

#include "duckdb/common/types/data_chunk.hpp"
#include "engine/spatial/extent.h"
#include "table/data_file.h"

namespace lochan::engine {

class StatsCollector {
 public:
  // Borrows `columns`.
  explicit StatsCollector(const std::vector<Field>& columns);

  // `chunk` is flat, and has the columns.
  void Add(duckdb::DataChunk& chunk);
  void Add(const StatsCollector& other);

  std::vector<ColumnStats> Finish() const;

 private:
  void AddField(const Field& field, duckdb::Vector& values, duckdb::idx_t count, std::size_t& leaf);

  const std::vector<Field>& columns_;
  std::vector<ColumnStats> leaves_;
  std::map<FieldId, spatial::Extent> extents_;
};

}  // namespace lochan::engine
