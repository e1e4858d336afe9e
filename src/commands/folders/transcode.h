// COPY ... TO in ORC and Avro. The engine writes Parquet, and so sorts rows into partitions; each of its
// files is then written again.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

// The same rows, in types that both formats have.
sql::SqlText WithTranscodedTypes(Context& context, const sql::SqlText& query);

// `parquet` holds rows of such a query. Leaves `output` to be finished. Thread-safe.
void Transcode(const Services& services, const ObjectInfo& parquet, FileFormat format, ObjectWriter& output);

}  // namespace lochan::commands
