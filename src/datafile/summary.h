// What a data file of any format says of itself, for a table that is to take it as it is. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>

#include "base/cancellation.h"
#include "codec/thrift.h"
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
  double uncompressed_bytes = 0;  // By what the footer says.
  LegacyCalendar calendar = {};
  bool has_framed_lz4 = false;  // See codec/parquet_lz4.h.
};

// Where the column chunks of a Parquet file lie.
struct ChunkMap {
  struct Chunk {
    std::int64_t offset = 0;
    std::int64_t length = 0;
    std::size_t row_group = 0;
    std::size_t leaf = 0;
  };

  std::vector<Chunk> chunks;  // In the order of their offsets, and all within the file.
  // By their places, for the top-level columns that have only one.
  std::map<std::size_t, std::size_t> lone_leaves;
};

// A damaged file may throw any std::exception.
thrift::Struct ReadParquetFooter(ObjectReader& input, std::int64_t size_bytes);
FileSummary SummarizeParquet(ObjectReader& input, std::int64_t size_bytes);
ParquetFacts ReadParquetFacts(ObjectReader& input, std::int64_t size_bytes);
ChunkMap MapParquetChunks(ObjectReader& input, std::int64_t size_bytes);

}  // namespace lochan::datafile
