// An ORC or Avro file in the place of a Parquet file in DuckDB's scan. DuckDB leaves it to a file's reader to
// apply filters and deletes, and to number the rows. Thread-safe.
#pragma once

#include "datafile/decoder.h"
#include "duckdb/common/multi_file/base_file_reader.hpp"
#include "table/data_file.h"

namespace lochan::engine {

// Borrows `file`, which `info` stands for. A null `decoder` means that of the file's format.
duckdb::shared_ptr<duckdb::BaseFileReader> MakeDecodedReader(duckdb::ClientContext& context,
                                                             const DataFile& file,
                                                             const duckdb::OpenFileInfo& info,
                                                             std::unique_ptr<datafile::FileDecoder> decoder);

}  // namespace lochan::engine
