// ALTER TABLE ... ADD FORMAT and DROP FORMAT.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::ChangeMirror& change);

// Commits the table with or without the format among its mirrors. Returns false if it was so already.
bool ListMirror(Context& context, const OpenTable& table, const std::string& format, bool is_listed);

}  // namespace lochan::commands
