// Writes the rows of one result in one of the output formats, in bounded memory. One thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cli/streams.h"
#include "engine/result.h"

namespace lochan::cli {

enum class OutputFormat : std::uint8_t { kTable, kCsv, kJsonl };

class ResultWriter {
 public:
  virtual ~ResultWriter() = default;

  virtual void Write(const RowBatch& batch) = 0;
  // Not called if the statement fails.
  virtual void Finish() {}
};

// Aligned columns, for people.
std::unique_ptr<ResultWriter> MakeTableWriter(const std::vector<ResultColumn>& columns, Output& out);
// RFC 4180 with a header and line feeds. NULL is an empty field, and the empty string is "".
std::unique_ptr<ResultWriter> MakeCsvWriter(const std::vector<ResultColumn>& columns, Output& out);
// An object a line. A repeated column name gains a suffix, as in `id_1`, so that no value is hidden.
std::unique_ptr<ResultWriter> MakeJsonlWriter(const std::vector<ResultColumn>& columns, Output& out);

}  // namespace lochan::cli
