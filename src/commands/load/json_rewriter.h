// Makes a JSON file tidy.
#pragma once

#include "commands/load/json_survey.h"
#include "commands/load/reader.h"

namespace lochan::commands::load {

// Appends its rows as JSON Lines with the table's names, and each value as a string that casts to its type.
// Returns the length of the longest line.
std::size_t RewriteJson(const JsonFile& file, const Destination& destination, const Options& options,
                        const Cancellation& cancellation, ScratchFile& out);

}  // namespace lochan::commands::load
