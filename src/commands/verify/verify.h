// Checks a table's files against what its metadata says of them. Changes nothing.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

// Warns of each mismatch, and then throws kCorrupt if there was any. With `is_deep` it reads all rows.
void Verify(Context& context, const sql::Name& name, bool is_deep);

}  // namespace lochan::commands
