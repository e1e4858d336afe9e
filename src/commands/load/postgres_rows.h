// The rows of a query on PostgreSQL, as a temporary Parquet file, which then loads as any other does.
#pragma once

#include <string>
#include <vector>

#include "commands/context.h"
#include "commands/load/source_file.h"
#include "storage/servers.h"

namespace lochan::commands::load {

struct Extract {
  SourceFile file;
  std::int64_t rows = 0;
};

// `from` is what follows FROM, and calls the `columns` c0, c1 and so on. The gate must trust paths. Throws
// kBadValue for a value that its column's type cannot hold exactly.
Extract ExtractRows(Context& context, PostgresSource& source,
                    const std::vector<PostgresSource::Column>& columns, const std::string& from,
                    const std::string& name);

}  // namespace lochan::commands::load
