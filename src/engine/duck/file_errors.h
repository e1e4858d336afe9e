// Makes every failure to read a file name that file.
#pragma once

#include <exception>
#include <string>

#include "engine/duck/errors.h"
#include "table/data_file.h"

namespace duckdb {
class TableFunction;
}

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

// Gives the errors of a copy of Parquet's scan that treatment, once a file is open.
void NameFilesInErrors(duckdb::TableFunction& scan);

}  // namespace lochan::engine
