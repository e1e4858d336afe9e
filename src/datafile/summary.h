// What a data file of any format says of itself, for a table that is to take it as it is. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/cancellation.h"
#include "datafile/decoder.h"

namespace lochan::datafile {

// Reads the footer, or all of an Avro file, which has none. Errors name the file.
FileSummary Summarize(ObjectStore& store, const DataFile& file);

// Reads on up to `threads` threads, and visits on the caller's, in order.
void SummarizeAll(ObjectStore& store, std::span<DataFile> files, std::size_t threads,
                  const Cancellation& cancellation,
                  const std::function<void(const FileSummary&, DataFile&)>& visit);

// The columns of a file, optional and with no ids. Reads no rows. Errors name the file.
std::vector<Field> ReadFields(ObjectStore& store, const DataFile& file);

// Those of a summary's column, as far as they can be trusted for `field`.
ColumnStats SoundStats(const FileColumn& column, const Field& field);

// What DuckDB's reader does not tell.
struct ParquetFacts {
  std::int64_t row_count = 0;
  LegacyCalendar calendar = {};
  bool has_framed_lz4 = false;  // See codec/parquet_lz4.h.
};

// A damaged file may throw any std::exception.
FileSummary SummarizeParquet(ObjectReader& input, std::int64_t size_bytes);
ParquetFacts ReadParquetFacts(ObjectReader& input, std::int64_t size_bytes);

}  // namespace lochan::datafile
