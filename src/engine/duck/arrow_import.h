// Arrow's record batches as DuckDB's chunks. Values of a fixed width are not copied.
//
// DuckDB converts the leaves. Nested and encoded arrays are taken apart here, since it loses the offsets of
// some slices, and the NULLs of a dictionary inside a list.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "codec/arrow_stream.h"
#include "duckdb/function/table/arrow.hpp"

namespace lochan::engine {

struct ArrowLayout {
  enum class Kind : std::uint8_t { kNull, kLeaf, kNanoTime, kStruct, kList, kDictionary, kRuns };

  Kind kind = Kind::kLeaf;
  std::string format;
  duckdb::LogicalType type = {};
  duckdb::shared_ptr<duckdb::ArrowType> leaf = {};
  std::vector<ArrowLayout> children = {};  // A dictionary's one is that of its values.
};

// Immutable.
struct ArrowColumns {
  // Throws kUnsupported for a type that DuckDB lacks.
  ArrowColumns(duckdb::ClientContext& context, const ArrowSchema& schema);

  duckdb::vector<std::string> names;
  duckdb::vector<duckdb::LogicalType> types;
  std::vector<ArrowLayout> layouts;
};

struct BatchRange {
  ArrowBatch batch;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// Reads some rows of a batch. One thread at a time.
class ArrowSlice {
 public:
  // With no column `chosen`, it reads them all.
  ArrowSlice(duckdb::ClientContext& context, BatchRange range, duckdb::vector<duckdb::column_t> chosen);

  // False at the end. Throws kBadValue for text that is not UTF-8, or a batch that is not of the columns'
  // shape.
  bool Read(const ArrowColumns& columns, duckdb::DataChunk& chunk);

 private:
  // These read `count` values from `first` on, which counts from the start of the array's buffers.
  void ReadArray(const ArrowLayout& layout, const ArrowArray& array, std::int64_t first, duckdb::idx_t count,
                 duckdb::Vector& out);
  void ReadLeaf(const ArrowLayout& layout, const ArrowArray& array, std::int64_t first, duckdb::idx_t count,
                duckdb::Vector& out);
  void ReadList(const ArrowLayout& layout, const ArrowArray& array, std::int64_t first, duckdb::idx_t count,
                duckdb::Vector& out);
  void ReadEncoded(const ArrowLayout& layout, const ArrowArray& array, std::int64_t first,
                   duckdb::idx_t count, duckdb::Vector& out);
  // All of them, and then a NULL.
  const duckdb::Vector& ValuesOf(const ArrowLayout& layout, const ArrowArray& values);

  BatchRange rest_;
  duckdb::vector<duckdb::column_t> chosen_;
  duckdb::ArrowArrayScanState leaves_;
  std::map<const ArrowArray*, duckdb::Vector> dictionaries_;
};

}  // namespace lochan::engine
