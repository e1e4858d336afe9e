// `lochan ingest` and COPY INTO. One load is one commit, and loads each file once.
#pragma once

#include "commands/context.h"
#include "commands/load/load_request.h"
#include "sql/statement.h"

namespace lochan::commands {

void Load(Context& context, const LoadRequest& request);
void Run(Context& context, const sql::CopyInto& statement);

}  // namespace lochan::commands
