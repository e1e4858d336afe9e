// A query whose rows are pulled as Arrow batches. Its threads build them, a bounded way ahead of the reader.
#pragma once

#include <memory>

#include "codec/arrow_stream.h"
#include "engine/duck/query_runner.h"

namespace lochan::engine {

struct ArrowQuery {
  QueryShape shape;
  std::unique_ptr<ArrowSource> rows;  // Borrows the runner. Dropping it abandons the query.
};

// Runs it until its first megabytes are there, so that one with a small result has finished, or failed.
ArrowQuery StartArrowQuery(QueryRunner& runner, const sql::SqlText& query);

}  // namespace lochan::engine
