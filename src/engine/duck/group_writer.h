// The RowWriter of a table that has file groups.
#pragma once

#include <memory>

#include "engine/duck/query_runner.h"
#include "engine/row_writer.h"
#include "storage/object_store.h"

namespace lochan::engine {

// Borrows `runner` and `store`.
std::unique_ptr<RowWriter> MakeGroupWriter(QueryRunner& runner, ObjectStore& store,
                                           const TableDefinition& definition, WriteLayout layout);

}  // namespace lochan::engine
