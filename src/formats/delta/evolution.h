// Which changes of a table's definition leave its data files readable.
#pragma once

#include "table/snapshot.h"

namespace lochan::delta {

// Throws kUnsupported, with the way round it, unless ALTER TABLE may turn `before` into `after`.
void CheckEvolution(const TableDefinition& before, const TableDefinition& after);

// Whether files that were written under `past` can be read under `present`, any later or earlier definition.
bool FitsFilesOf(const TableDefinition& past, const TableDefinition& present);

}  // namespace lochan::delta
