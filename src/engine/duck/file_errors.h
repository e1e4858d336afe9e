// Notices damage to a data file, and makes every failure to read one name it.
#pragma once

#include <exception>
#include <string>

#include "datafile/summary.h"
#include "engine/duck/errors.h"
#include "table/data_file.h"

namespace duckdb {
class ClientContext;
class TableFunction;
}  // namespace duckdb

namespace lochan::engine {

// A failure of the store, or a lack of memory, is reported as it is. Any other is the file's fault.
Error FileError(const std::exception& exception, FileFormat format, const std::string& location);

// Runs one step of reading `file` for a DuckDB callback.
template <typename Step>
decltype(auto) ReadingFile(const DataFile& file, const Step& step) {
  try {
    return step();
  } catch (const std::exception& exception) {
    ThrowThroughDuckDb(FileError(exception, file.format, file.location));
  }
}

// Throws std::length_error if the two differ.
void CheckRowCount(std::int64_t found, std::int64_t recorded);

// Also checks the file's count of rows, which DuckDB's reader does not.
datafile::ParquetFacts InspectParquetFile(duckdb::ClientContext& context, const DataFile& file);

// Gives the errors of a copy of Parquet's scan the treatment of FileError, once a file is open.
void NameFilesInErrors(duckdb::TableFunction& scan);

}  // namespace lochan::engine
