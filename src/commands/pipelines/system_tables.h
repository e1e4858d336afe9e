// system.runs and system.expectations. A user sees their own runs, and an admin everybody's.
#pragma once

#include <optional>
#include <string>

#include "commands/resolver.h"
#include "engine/relation.h"

namespace lochan::commands {

std::optional<engine::ListedRelation> FindRunTable(Resolver& resolver, const std::string& space,
                                                   const std::string& name);

}  // namespace lochan::commands
