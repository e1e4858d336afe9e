// COPY ... TO an Excel workbook, which the engine cannot write.
#pragma once

#include <string>

#include "commands/context.h"
#include "sql/statement.h"

namespace lochan::commands {

// Writes the rows of `query`, with the options of `copy`, and reports it. The file appears whole or not at
// all.
void CopyToExcel(Context& context, const sql::CopyTo& copy, const sql::SqlText& query,
                 const std::string& location);

}  // namespace lochan::commands
