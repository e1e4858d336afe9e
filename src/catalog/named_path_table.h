// Ties the commits of a table that publishes them in its own folder to its name in a catalog. Thread-safe.
#pragma once

#include <memory>

#include "catalog/database.h"
#include "catalog/table_places.h"
#include "table/table.h"

namespace lochan {

// `staged`, except that its first commit counts as landed only once the table has `name` too.
std::shared_ptr<Table> NameOnFirstCommit(std::shared_ptr<Table> staged, const TableName& name,
                                         Database& database, const TablePlaces& places);

// `table`, except that its commits throw kConflict once `name` no longer stands for it.
std::shared_ptr<Table> WhileNamed(std::shared_ptr<Table> table, const TableName& name, Database& database,
                                  const TablePlaces& places);

}  // namespace lochan
