// Where commits meet contracts. Those that commit throw kViolation, having committed nothing, if the table's
// contract or that of a table which refers to it would be broken, and otherwise as lochan::Commit does.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "commands/context.h"
#include "table/commit.h"

namespace lochan::commands {

// In Change::statement: the only changes that may touch the contract.
inline constexpr const char* kSetContract = "SET CONTRACT";
inline constexpr const char* kDropContract = "DROP CONTRACT";

// A table keeps its contract through REPLACE and RESTORE, and a clone does not get its source's. Nullopt if
// the change is like that already. Throws kInvalid if it sets the contract's properties by another way.
std::optional<Change> KeepingContract(const OpenTable& target, const Change& change);

// `mapping` is that of the new files, if the table gets it only with this change.
CommitReport CommitByContract(Context& context, const OpenTable& target, const Change& change,
                              const ColumnMapping* mapping = nullptr);
CommitReport CommitByContract(Context& context, Transaction& transaction);
// For a `commit` after which the table shows `rows`, and that fails if the table has moved on.
void MoveByContract(Context& context, const OpenTable& target, std::shared_ptr<const Snapshot> rows,
                    const std::function<void()>& commit);

// Whether its commits are checked, so that their rows must be readable before they land.
bool IsBoundByContract(Context& context, const OpenTable& table);
// For what ends a table, or gives it another UUID. Throws kViolation if another's contract refers to it.
void RequireNoChildren(Context& context, const TableName& table);

// Checks all that the table holds now. Throws kViolation. Returns warnings.
std::vector<std::string> ValidateContract(Context& context, const OpenTable& table);
// The promises of freshness that the table does not keep now.
std::vector<std::string> MissedFreshness(Context& context, const OpenTable& table);

// Those whose contracts refer to the table with this UUID, as the user may be told of them.
std::vector<std::string> ReferringTables(Context& context, const std::string& uuid);

}  // namespace lochan::commands
