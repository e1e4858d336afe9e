// In a subquery a table's column would take the place of a function's parameter of the same name, and a row
// filter would then let every row pass. So such a function's parameters get names that no column has.
#pragma once

#include <functional>

#include "governance/rulebook.h"

namespace lochan::commands {

// `binds` tells whether a function's names can all be resolved. Throws kInvalid if one could mean both.
governance::Formula WithOwnNames(const governance::Function& function,
                                 const std::function<bool(const governance::Formula&)>& binds);

}  // namespace lochan::commands
