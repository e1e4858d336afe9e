// Loads a table or a query of PostgreSQL, whole or by a rising column, whose mark is committed with the rows.
#pragma once

#include "commands/context.h"
#include "commands/load/load_request.h"
#include "commands/load/options.h"

namespace lochan::commands::load {

void LoadPostgres(Context& context, const sql::Name& table, const LoadRequest& request,
                  const Options& options);

}  // namespace lochan::commands::load
