// A table's clustering columns, by "Clustered Table" in the protocol.
#pragma once

#include <vector>

#include "formats/delta/log_state.h"
#include "table/snapshot.h"

namespace lochan::delta {

// In `clusteringProvider`. By "Clustered Table", a writer clusters no file that names another.
inline constexpr const char* kOurProvider = "lochan";

// Throws kCorrupt. A column that `schema` lacks is left out.
std::vector<FieldId> ReadClustering(const LogState& state, const Schema& schema);

// Adds to `commit` the action that records the definition's clustering, unless `base` has it already. Throws
// kUnsupported if the table would be both clustered and partitioned.
void RecordClustering(const LogState& base, const TableDefinition& definition, Actions& commit);

}  // namespace lochan::delta
