// Reads one file on the caller's thread, outside any query, in the way that a table's scan would.
// Thread-safe.
#pragma once

#include <functional>
#include <vector>

#include "engine/duck/task_reader.h"

namespace lochan::engine {

// Gives every row of `file`, in order, with these columns.
void ScanDirectly(const ScanContext& scans, const DataFile& file, std::vector<Field> columns,
                  const ColumnMapping& mapping, const std::function<void(duckdb::DataChunk&)>& visit);

// Gives the rows of a task, flat, with their positions for a last column.
void ScanWithPositions(const ScanContext& scans, const ScanTask& task, std::vector<Field> columns,
                       const ColumnMapping& mapping,
                       const std::function<void(duckdb::DataChunk&, std::int64_t* positions)>& visit);

}  // namespace lochan::engine
