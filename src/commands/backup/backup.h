// Copies a lake as it is at one moment, while writers go on, and brings such a copy up in another lake.
#pragma once

#include <string>

#include "commands/context.h"

namespace lochan::commands {

// Copies only the files that `destination` lacks, and deletes none there.
void Backup(Context& context, const std::string& destination);

// `source` is a backup's folder, for its newest point, or the file of a point. Can be run again after a
// failure.
void RestoreBackup(Context& context, const std::string& source);

}  // namespace lochan::commands
