// Writes the files that DuckDB has no writer for, ORC and Avro. Each object belongs to one thread at a time.
#pragma once

#include <memory>
#include <vector>

#include "base/ids.h"
#include "lochan/arrow.h"
#include "storage/object_store.h"
#include "table/data_file.h"

namespace lochan::datafile {

class FileEncoder {
 public:
  virtual ~FileEncoder() = default;

  // `rows` is a struct array with a child for each column, in their order.
  virtual void Append(const ArrowSchema& schema, const ArrowArray& rows) = 0;
  // Leaves the output for its owner to finish.
  virtual void Finish() = 0;
};

// Borrows `output`. The types are booleans, signed numbers, dates, timestamps in microseconds, strings and
// bytes, nested in any way. Throws kUnsupported for a column that the format cannot hold.
std::unique_ptr<FileEncoder> OpenAvroEncoder(const std::vector<Field>& columns, ObjectWriter& output,
                                             IdSource& ids);
std::unique_ptr<FileEncoder> OpenOrcEncoder(const std::vector<Field>& columns, ObjectWriter& output);

}  // namespace lochan::datafile
