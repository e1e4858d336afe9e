// Which of a table's fields get statistics.
#pragma once

#include <set>

#include "table/snapshot.h"

namespace lochan::delta {

// Those that delta.dataSkippingStatsColumns names, or else the first delta.dataSkippingNumIndexedCols, and
// always those of the clustering.
std::set<FieldId> IndexedFields(const TableDefinition& definition);

// Keeps that list of names right as fields are renamed and dropped. Spark refuses one that is not.
void FollowStatsColumns(const TableDefinition& before, TableDefinition& after);

}  // namespace lochan::delta
