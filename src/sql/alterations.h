// The parser of what ALTER TABLE does to columns, partitioning and sort order. Pure.
#pragma once

#include <vector>

#include "sql/cursor.h"
#include "sql/statement.h"

namespace lochan::sql {

// From after the table's name. Empty, having taken nothing, if something else comes next.
std::vector<Alteration> AcceptAlterations(Cursor& cursor);
// From after COMMENT ON COLUMN.
AlterTable ParseColumnComment(Cursor& cursor);

}  // namespace lochan::sql
