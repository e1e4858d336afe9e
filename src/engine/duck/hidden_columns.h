// The columns that a stored table has besides its own, and that `*` leaves out: a row's address, Spark's
// metadata columns, and lineage or stamps.
#pragma once

#include <optional>

#include "duckdb/common/multi_file/multi_file_reader.hpp"
#include "table/snapshot.h"

namespace lochan::engine {

// DuckDB's own file index shifts when a list is pruned, so it cannot name a row.
inline constexpr duckdb::column_t kFileColumnId = duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX + 100;
inline constexpr duckdb::column_t kPositionColumnId =
    duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER;

// A column of the table hides one with the same name.
duckdb::virtual_column_map_t HiddenColumns(const Snapshot& snapshot);

// Whether it is worked out after a file's reader has run, which therefore cannot filter by it.
bool IsDerived(duckdb::column_t column);

// Moves the filters on such columns out of the plan's scans. DuckDB's own way to do so mixes up their
// columns.
void LiftDerivedFilters(duckdb::unique_ptr<duckdb::LogicalOperator>& plan);

// The value that a hidden column has throughout a file, if it has just one.
std::optional<duckdb::Value> HiddenConstant(duckdb::column_t column, const Snapshot& snapshot,
                                            const DataFile& file, std::int64_t file_number);

// Turns a scan that wants derived columns into one of what they are made of, and back.
class DerivedColumns {
 public:
  // Lineage and stamps are read as if their columns followed the table's `table_columns`.
  DerivedColumns(const duckdb::vector<duckdb::ColumnIndex>& wanted, std::size_t table_columns);

  const duckdb::vector<duckdb::ColumnIndex>& ToRead() const { return to_read_; }
  // `outputs` has an expression for each column of ToRead, and then one for each wanted column.
  void Derive(const DataFile& file, duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& outputs) const;

 private:
  const duckdb::vector<duckdb::ColumnIndex>& wanted_;
  duckdb::vector<duckdb::ColumnIndex> to_read_;
  std::size_t position_ = 0;  // In `to_read_`, if a column needs it.
};

}  // namespace lochan::engine
