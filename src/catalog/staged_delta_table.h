// Joins the two steps of making a Delta table in a catalog: its version 0, and its name. Thread-safe.
#pragma once

#include <memory>

#include "catalog/sqlite_database.h"
#include "catalog/table_places.h"
#include "table/table.h"

namespace lochan {

// `staged`, except that its first commit counts as landed only once the table has `name` too.
std::shared_ptr<Table> NameOnFirstCommit(std::shared_ptr<Table> staged, const TableName& name,
                                         SqliteDatabase& database, const TablePlaces& places);

}  // namespace lochan
