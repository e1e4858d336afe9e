// What ALTER TABLE can do to branches and tags. Pure.
#pragma once

#include <optional>

#include "sql/cursor.h"

namespace lochan::sql {

// From just after the table's name. Nullopt, with nothing taken, if something else follows.
std::optional<Statement> AcceptRefChange(Cursor& cursor, const Name& table);

}  // namespace lochan::sql
