// What the names of branches and tags, and a session's audit settings, make of a table.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "commands/resolver.h"
#include "sql/selector.h"
#include "table/refs.h"

namespace lochan::commands {

// "branch" or "tag".
std::string_view WordFor(RefKind kind);

bool HasBranches(const OpenTable& table);

// These throw kUnsupported if the table's format has no branches and tags.
const HasRefs& RefsOf(const OpenTable& table);
// With `kind`, throws kInvalid for a ref of the other kind.
std::optional<Ref> FindRef(const OpenTable& table, const std::string& name, std::optional<RefKind> kind = {});
// The same, and throws kNotFound.
Ref RequireRef(const OpenTable& table, const std::string& name, std::optional<RefKind> kind = {});

// As in Spark, a branch has the table's present columns, and a tag those of its version.
std::shared_ptr<const Snapshot> SnapshotOfRef(const OpenTable& table, const std::string& name);

// What a table's plain name stands for under `audit`, given the head of its main branch.
std::shared_ptr<const Snapshot> UnderAudit(const Table& table, std::shared_ptr<const Snapshot> main,
                                           const Audit& audit);

// The version of `table` that `selector` picks, under a label of its own unless it is `table` itself. Throws
// kInvalid if `privilege` is to change it, and it cannot be changed.
OpenTable Selected(const OpenTable& table, const sql::Selector& selector, Privilege privilege,
                   const Audit& audit);

}  // namespace lochan::commands
