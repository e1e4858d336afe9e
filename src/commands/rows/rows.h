// Statements that change or export rows.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::Insert& insert);
void Run(Context& context, const sql::Update& update);
void Run(Context& context, const sql::Delete& remove);
void Run(Context& context, const sql::Truncate& truncate);
void Run(Context& context, const sql::Merge& merge);
void Run(Context& context, const sql::CopyTo& copy);

}  // namespace lochan::commands
