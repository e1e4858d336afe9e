// What the feature icebergCompatV2 forbids, so that Iceberg's readers can read every file of the table. The
// checks do nothing unless it is switched on, and else throw kUnsupported with the way round.
#pragma once

#include "table/snapshot.h"

namespace lochan::delta {

bool IsIcebergCompatible(const TableDefinition& definition);

void CheckCompatibleDefinition(const TableDefinition& definition);
// Of a table whose files stay.
void CheckCompatibleEvolution(const TableDefinition& before, const TableDefinition& after);
void CheckCompatibleReplacement(const TableDefinition& before, const TableDefinition& after);

}  // namespace lochan::delta
