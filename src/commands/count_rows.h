// How many rows a query gives.
#pragma once

#include <cstdint>

#include "commands/context.h"

namespace lochan::commands {

inline std::int64_t CountRows(Context& context, const sql::SqlText& query) {
  return std::get<std::int64_t>(
      context.engine.FetchValues("SELECT count(*) FROM (" + query + ")").at(0).at(0));
}

}  // namespace lochan::commands
