// Puts rows in a table's sort order, with DuckDB's sort, which spills to disk. Thread-safe.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "base/cancellation.h"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "table/table.h"

namespace duckdb {
class GlobalSinkState;
class Sort;
}  // namespace duckdb

namespace lochan::engine {

class RowSorter {
 public:
  // For rows with the layout's columns. Its cells take the place of `order`. Null if there is neither, or if
  // the order has a transform that we do not know. No query may be running.
  static std::unique_ptr<RowSorter> Make(duckdb::ClientContext& context, const WriteLayout& layout,
                                         const SortOrder& order);

  RowSorter(duckdb::ClientContext& context, const WriteLayout& layout, SortOrder order);
  ~RowSorter();

  // Hands over the rows in their order, on this thread.
  void Sort(duckdb::unique_ptr<duckdb::ColumnDataCollection> rows, std::size_t threads,
            const Cancellation& cancellation, const std::function<void(duckdb::DataChunk&)>& consume) const;

 private:
  void Gather(const duckdb::ColumnDataCollection& rows, std::size_t threads, const Cancellation& cancellation,
              duckdb::GlobalSinkState& runs) const;
  void AddKeys(duckdb::DataChunk& rows, duckdb::DataChunk& keyed) const;

  duckdb::ClientContext& context_;
  const Schema schema_;
  const std::shared_ptr<const Cells> cells_;
  SortOrder order_;
  // The columns, a key for each sort field, and then the cell if there are any.
  duckdb::vector<duckdb::LogicalType> keyed_types_;
  std::unique_ptr<duckdb::Sort> sort_;
};

}  // namespace lochan::engine
