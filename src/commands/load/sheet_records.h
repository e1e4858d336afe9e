// The rows of a workbook's sheet as records, so that all that makes sense of a CSV file serves it too. Dates
// and numbers are spelled in the one way that has no second reading.
#pragma once

#include <cstddef>
#include <memory>

#include "commands/load/records.h"
#include "commands/load/source_file.h"

namespace lochan::commands::load {

// Each record has at least `width` fields. Borrows its arguments.
std::unique_ptr<Records> OpenSheet(const SourceFile& file, std::size_t width,
                                   const Cancellation& cancellation);

}  // namespace lochan::commands::load
