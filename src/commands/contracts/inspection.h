// Checks the clauses of a contract that concern its own table alone.
#pragma once

#include <optional>
#include <string>

#include "commands/contracts/breaches.h"

namespace lochan::commands::contracts {

// "version 1.0.0 of the contract of default.sales".
std::string Heading(const Contract& contract, const OpenTable& table);

// Throws kViolation if the columns do not fit. Returns the rows on which the verdict depends, besides those
// that arrive.
Predicate Inspect(Context& context, const Prospect& prospect, const Contract& contract, Breaches& breaches);

// How `rows`, which the table shows or is about to, miss a clause of freshness now. Nullopt if they do not.
std::optional<std::string> Staleness(Context& context, const OpenTable& table, const Rows& rows,
                                     const Clause& clause);

}  // namespace lochan::commands::contracts
