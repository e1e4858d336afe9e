// Statements about shares and recipients. Each function starts at a statement's first word.
#pragma once

#include <optional>

#include "sql/cursor.h"

namespace lochan::sql {

std::optional<Statement> AcceptSharing(Cursor& cursor);
// A listing has the share in `name`, and a pattern or a recipient in `argument`.
std::optional<Show> AcceptShowSharing(Cursor& cursor);

}  // namespace lochan::sql
