// The files in the warehouse that lie in no table's folder. Changes nothing.
#pragma once

#include <string>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

struct StrayFiles {
  std::string folder;
  FileTotals totals;
  bool is_whole_folder = false;  // Else they lie right in it, beside folders of tables.
};

// Largest first. `in_use` are places of tables besides those that the catalog records.
std::vector<StrayFiles> FindStrayFiles(Context& context, const std::vector<std::string>& in_use);

// Of all that lies below a folder.
FileTotals TallyFolder(Context& context, const std::string& folder);

}  // namespace lochan::commands
