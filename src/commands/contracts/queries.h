// A contract's quality rules in SQL.
#pragma once

#include <optional>

#include "commands/contracts/prospect.h"

namespace lochan::commands::contracts {

// What the clause's query gives for the table after the commit. Throws kInvalid, naming the clause, unless
// that is one number or NULL, and depends on the table's rows alone.
std::optional<double> Measure(Context& context, const Prospect& prospect, const Contract& contract,
                              const Clause& clause);

}  // namespace lochan::commands::contracts
