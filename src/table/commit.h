// The retry loop that every commit of every format goes through.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "table/change.h"
#include "table/format.h"
#include "table/table.h"

namespace lochan {

struct CommitReport {
  int attempts = 0;
  // That the table was upgraded, or that upkeep failed after the commit had landed.
  std::vector<std::string> warnings;
  // Of a commit to one table: see PreparedCommit::Counts.
  Properties counts;
};

// Lands `change`, which was worked out on `base`.
//
// When another writer wins a race, the winner is checked against what the change read, and the change is
// prepared again on top of it. There is no limit on that: each lost race is another writer's progress, so an
// append never fails for contention alone.
//
// Throws kConflict if a winner touched what was read, changed the columns or partitioning (any part of the
// definition, if the change has one), or moved the same loader on; the caller may then run its statement
// again. Throws kCommitUnknown if no answer could be had: the files in `change.added` must then stay. After
// any other error the change has not landed, and they are the caller's to delete.
CommitReport Commit(Table& table, std::shared_ptr<const Snapshot> base, const Change& change,
                    const Services& services, const Cancellation& cancellation);

struct TableChange {
  Table* table = nullptr;
  std::shared_ptr<const Snapshot> base;
  const Change* change = nullptr;
};

// The same for one or more tables that share a Publisher: all of the changes land, or none.
CommitReport CommitTogether(std::vector<TableChange> parts, const Services& services,
                            const Cancellation& cancellation);

// Waits before try number `attempt` + 1: longer as attempts mount, with jitter, and never long.
void BackOff(int attempt, const Services& services);

}  // namespace lochan
