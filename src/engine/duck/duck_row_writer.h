// RowWriter on DuckDB.
#pragma once

#include <memory>

#include "engine/row_writer.h"
#include "storage/object_store.h"

namespace lochan::engine {

class QueryRunner;

std::unique_ptr<RowWriter> MakeRowWriter(QueryRunner& runner, ObjectStore& store,
                                         const TableDefinition& definition, WriteLayout layout);

}  // namespace lochan::engine
