// Bloom filters for the columns of a row group. DuckDB's own exist only where a column has a dictionary,
// which is where they help least. Thread-safe.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/storage/buffer_manager.hpp"
#include "table/table.h"

namespace lochan::engine {

// Waits for the end of its file, in memory that can spill to disk.
class PendingFilter {
 public:
  PendingFilter(duckdb::BufferManager& buffers, FieldId column, const std::string& bytes);

  FieldId Column() const { return column_; }
  std::int64_t Size() const { return size_; }
  std::string Bytes();

 private:
  duckdb::BufferManager* buffers_;
  FieldId column_;
  std::int64_t size_;
  duckdb::shared_ptr<duckdb::BlockHandle> block_;
};

// Those that the layout asks for, of the columns whose type can have one. `rows` has the layout's columns.
std::vector<PendingFilter> BuildBloomFilters(duckdb::ClientContext& context, const WriteLayout& layout,
                                             const duckdb::ColumnDataCollection& rows);

}  // namespace lochan::engine
