// Parquet files of metadata, such as checkpoints, as batches of Arrow arrays. The engine implements this, so
// that formats need no Parquet library. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lochan/arrow.h"

namespace lochan {

// A batch is a struct array with a child for each column. It is lent for the length of the call.
using BatchVisitor = std::function<void(const ArrowSchema&, const ArrowArray&)>;

struct ParquetLayout {
  std::vector<std::int32_t> field_ids = {};  // One for each top-level column, or none.
  std::string compression = "snappy";
};

class ParquetIo {
 public:
  virtual ~ParquetIo() = default;

  // Streams the named columns. "add.path" selects one field of a struct; columns that the file lacks are
  // left out. "add.a|add.b" selects the field b only if there is no a. Rows that are NULL in all of them may
  // be left out. Throws kNotFound or kCorrupt, naming the file.
  virtual void Read(const std::string& location, const std::vector<std::string>& columns,
                    const BatchVisitor& visit) = 0;

  // Writes the batches that `produce` hands to its argument, at least one. The file appears whole or not at
  // all.
  virtual void Write(const std::string& location, const ParquetLayout& layout,
                     const std::function<void(const BatchVisitor&)>& produce) = 0;
};

}  // namespace lochan
