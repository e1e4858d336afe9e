// What ERASE does to the raw copies of the files that were loaded into a table.
#pragma once

#include <memory>

#include "commands/upkeep/erasure.h"

namespace lochan::commands::load {

bool HasRawFiles(Context& context, const OpenTable& table);
std::unique_ptr<Erasure> EraseFromRawFiles(Context& context, const OpenTable& table,
                                           const ErasureCondition& condition);

}  // namespace lochan::commands::load
