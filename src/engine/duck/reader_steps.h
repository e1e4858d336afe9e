// What DuckDB leaves to a file's reader once it has the values: to convert them, and to apply deletes and
// filters. For one thread.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "duckdb/common/multi_file/base_file_reader.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/table_filter_state.hpp"

namespace lochan::engine {

// Those of a reader's first `count` columns that the scan needs, rising. The row's number comes after them.
std::vector<std::size_t> WantedColumns(duckdb::BaseFileReader& reader, std::size_t count);

class ReaderSteps {
 public:
  using Fill = std::function<void(duckdb::idx_t column, duckdb::Vector&)>;

  // Borrows its arguments.
  ReaderSteps(duckdb::ClientContext& context, duckdb::BaseFileReader& reader);

  // `chunk` has its size already.
  void Run(const Fill& fill, std::int64_t first_row, duckdb::DataChunk& chunk);

 private:
  void FillColumn(const Fill& fill, duckdb::idx_t place, duckdb::DataChunk& chunk);

  duckdb::ClientContext& context_;
  duckdb::BaseFileReader& reader_;
  // These go by the place of a column in the chunk.
  std::map<duckdb::idx_t, duckdb::ExpressionExecutor> conversions_;
  std::map<duckdb::idx_t, duckdb::unique_ptr<duckdb::TableFilterState>> filter_states_;
};

}  // namespace lochan::engine
