// The columns of ORC and Avro files in DuckDB's terms. Pure.
#pragma once

#include "datafile/decoder.h"
#include "duckdb/common/multi_file/multi_file_data.hpp"

namespace lochan::engine {

// In the shape that the Parquet reader gives, so that one matcher serves all files.
duckdb::MultiFileColumnDefinition ToDuckColumn(const datafile::FileColumn& column);

// Fills a flat vector that has room for the rows. Throws std::range_error for a value that its type lacks.
void FillVector(const datafile::FileColumn& column, const datafile::ColumnValues& values,
                duckdb::Vector& vector);

}  // namespace lochan::engine
