// Bronze, silver and gold. A table's layer is the value of the tag `layer` on it or its schema, or else the
// first of those words in its schema's name or its own.
#pragma once

#include <optional>

#include "commands/upkeep/findings.h"

namespace lochan::commands {

// For a gold table or view that reads a bronze one, directly or through views of no layer. Changes nothing.
std::optional<Finding> FindSkippedLayer(Context& context, const Subject& subject);

}  // namespace lochan::commands
