// The metadata of the format that a table was converted from. It is listed before the switch, since half of
// it could no longer tell of the other half, and deleted afterwards.
#pragma once

#include <set>
#include <string>

#include "commands/context.h"

namespace lochan::commands {

// `files` lie in the table's folder, and are to go once the table is in the format `heir`.
void ListLeftovers(Context& context, const Table& table, const Format& heir,
                   const std::set<std::string>& files);
// Does nothing unless a conversion to the table's format has left a list.
void DeleteLeftovers(Context& context, const Table& table);

}  // namespace lochan::commands
