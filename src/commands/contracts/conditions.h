// A contract's clauses as SQL about one row. The contract must fit the schema. Pure.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "governance/contracts/contract.h"

namespace lochan::commands::contracts {

using governance::Clause;
using governance::Contract;
using governance::ValuePath;

// True or else false, never NULL: whether the row named `row` fails a clause that IsOfOneRow.
std::string Fails(const Clause& clause, const Schema& schema, const std::string& row);
// Whether the row makes its table fresh at that time.
std::string IsRecent(const Clause& clause, const Schema& schema, const std::string& row, std::int64_t now_ms);
// The query of the rows of `from` as their values for `key`, named k0, k1 and so on, if none of those is
// NULL.
std::string KeysIn(const std::string& from, const Schema& schema, const std::vector<ValuePath>& key);
// Whether `row` has the key that `keys`, a row of KeysIn, holds.
std::string HasKey(const std::string& row, const Schema& schema, const std::vector<ValuePath>& key,
                   const std::string& keys);
// Whether `row` has no NULL in its key.
std::string HasWholeKey(const std::string& row, const Schema& schema, const std::vector<ValuePath>& key);

}  // namespace lochan::commands::contracts
