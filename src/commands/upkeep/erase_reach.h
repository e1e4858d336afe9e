// How far an ERASE can follow a table's rows along the lineage.
//
// A column of a derived table stands in for one of the condition if all that it has ever been given are
// copies of that, of another table's column that was joined to it, or literal values. Anything less could
// take the rows of others, so a table that lacks a stand-in is only named.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

struct DerivedTable {
  TableName name;
  // By the condition's name for each. A table is listed once for each choice.
  std::map<std::string, std::string> stand_ins;
};

struct ErasureReach {
  std::vector<DerivedTable> tables;  // Nearest first.
  // For the receipt: what may hold the rows too, and why it is left. Those of tables are keyed by their
  // labels.
  std::multimap<std::string, std::string> left;
};

// `columns` are those of the condition. If there are none, it follows nothing, and `why_not` is the reason.
ErasureReach FollowLineage(Context& context, const OpenTable& table, const std::vector<std::string>& columns,
                           const std::string& why_not);

// The names under which a column of the table has been loaded from files, in lower case.
std::set<std::string> LoadedNames(Context& context, const OpenTable& table, const std::string& column);

}  // namespace lochan::commands
