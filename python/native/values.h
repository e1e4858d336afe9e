// The rows of a result as tuples of Python's own types, with no need of pyarrow. Call it with the GIL.
#pragma once

#include <cstdint>

#include "rows.h"

namespace lochan::python {

// One thread at a time.
class RowReader {
 public:
  explicit RowReader(Rows rows) : rows_(std::move(rows)) {}

  // At most `count`, all from one batch. None are left if it is empty.
  nb::list Take(std::int64_t count, nb::handle show);

 private:
  Rows rows_;
  ArrowBatch batch_;
  std::size_t next_batch_ = 0;
  std::int64_t next_row_ = 0;
};

}  // namespace lochan::python
