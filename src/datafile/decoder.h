// Decodes the data files that DuckDB has no reader for, ORC and Avro, into plain columns. A file is handed
// out in parts, which different threads may decode at once. Each object belongs to one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "datafile/spark_calendar.h"
#include "lochan/error.h"
#include "storage/object_store.h"
#include "table/data_file.h"

namespace lochan::datafile {

// A column as its file declares it. A variant is a struct, a geometry is bytes, and nanoseconds have no zone.
struct FileColumn {
  std::string name;
  std::optional<FieldId> id = {};
  Type type = {};  // Without its children.
  // As in Type.
  std::vector<FileColumn> children = {};
  ColumnStats stats = {};  // Only in a summary. As the file has them, so bounds may be NaN or cut text.
};

struct FileSummary {
  std::vector<FileColumn> columns;
  std::int64_t row_count = 0;
  std::vector<std::int64_t> split_offsets = {};
  LegacyCalendar calendar = {};
  std::map<std::string, std::string> metadata = {};  // Of a Parquet file.
};

// Some rows of a column. Only those that are not NULL have a value, in the member that suits the type as
// Value does. The fields of a struct have a row for each of its rows, NULL or not.
struct ColumnValues {
  std::vector<std::uint8_t> is_present;
  std::vector<std::int64_t> integers;  // Booleans too.
  std::vector<double> reals;
  std::vector<Int128> decimals;
  std::string bytes;
  std::vector<std::size_t> ends;  // Of each value in `bytes`, or of each list or map in the children.
  std::vector<ColumnValues> children;
};

// Consecutive rows of a file. Borrows its decoder.
class FilePart {
 public:
  virtual ~FilePart() = default;

  virtual std::int64_t RowCount() const = 0;
  // Appends at most `max_rows` to `values`, which has an empty entry of the right shape for each wanted
  // column. Returns their number, which is zero only at the end.
  virtual std::size_t Read(std::size_t max_rows, std::vector<ColumnValues>& values) = 0;
};

// A damaged file may throw any std::exception, here and in its parts.
class FileDecoder {
 public:
  virtual ~FileDecoder() = default;

  virtual const std::vector<FileColumn>& Columns() const = 0;
  virtual LegacyCalendar Calendar() const = 0;
  // In the file's order, and null at its end. `wanted` are places in Columns(), rising.
  virtual std::unique_ptr<FilePart> NextPart(const std::vector<std::size_t>& wanted) = 0;
  // In place of any call for parts.
  virtual FileSummary Summarize() = 0;
};

// The ability of a Snapshot whose files no commit has vouched for. Thread-safe.
class HasLooseFiles {
 public:
  virtual ~HasLooseFiles() = default;

  // Throws if the file does not fit the columns. Gives its decoder if the format has none of its own.
  virtual std::unique_ptr<FileDecoder> Admit(const DataFile& file) const = 0;
};

// For ORC or Avro. Borrows `input`, and throws kUnsupported for a type that no table has.
std::unique_ptr<FileDecoder> OpenDecoder(FileFormat format, ObjectReader& input, std::int64_t size_bytes);

// From two's complement, most significant byte first. Throws std::range_error if it does not fit.
Int128 DecimalOf(std::string_view bytes);

Error Damaged(FileFormat format, std::string_view cause);

// Leaves no rows, in the shape of `column`, and keeps the memory.
void Reset(ColumnValues& values, const FileColumn& column);

}  // namespace lochan::datafile
