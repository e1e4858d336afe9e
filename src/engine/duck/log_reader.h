// The rows that a file group's logs bring, in the place of a Parquet file in DuckDB's scan.
#pragma once

#include <vector>

#include "duckdb/common/multi_file/base_file_reader.hpp"
#include "engine/duck/task_reader.h"

namespace lochan::engine {

// Borrows all but `info`, which stands for the task's logs. Its columns are `fields`, with their very types.
// It leaves out deleted rows by itself.
duckdb::shared_ptr<duckdb::BaseFileReader> MakeLogReader(const ScanContext& scans, const ScanTask& task,
                                                         const std::vector<Field>& fields,
                                                         const ColumnMapping& mapping,
                                                         const duckdb::OpenFileInfo& info);

}  // namespace lochan::engine
