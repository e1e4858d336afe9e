// Keeps a load from shifting the old dates of a Parquet file that counts them in the Julian calendar.
#pragma once

#include <string>
#include <vector>

#include "commands/context.h"

namespace lochan::commands::load {

// `scan` is SQL for the rows of the file at `path`. Reads them only if its footer says that Spark wrote it in
// that calendar. Throws kUnsupported.
void RefuseLegacyDates(Context& context, const std::string& path, const std::string& scan,
                       const std::vector<Field>& columns);

}  // namespace lochan::commands::load
