// Fits DuckDB's Parquet reader to a scan task: matches the file's columns to the table's, fills in partition
// values and the row's address, and leaves out deleted rows.
#pragma once

#include <cstdint>

#include "duckdb/common/multi_file/multi_file_reader.hpp"
#include "engine/scan_plan.h"

namespace lochan::engine {

// DuckDB's own file index shifts when a list is pruned, so it cannot name a row.
inline constexpr duckdb::column_t kFileColumnId = duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX + 100;
inline constexpr duckdb::column_t kPositionColumnId =
    duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER;

// What the reader needs to open the task with this number.
duckdb::OpenFileInfo TaskFile(ScanSource& source, std::int64_t file);

// Casts from a file's types to the table's are bound in `utc`, so that stored instants, INT96 among them, do
// not move with the session's time zone.
duckdb::unique_ptr<duckdb::MultiFileReader> MakeTaskReader(ScanSource& source, duckdb::ClientContext& utc,
                                                           duckdb::shared_ptr<duckdb::MultiFileList> files);

}  // namespace lochan::engine
