// Turns a table's new definition into updates of its metadata. Thread-safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/iceberg/updates.h"
#include "table/change.h"

namespace lochan::iceberg {

// These throw kUnsupported or kInvalid, naming the cause, for a definition that we cannot write.

// Those that make a table out of nothing.
std::vector<Update> CreationUpdates(const std::string& uuid, const std::string& location,
                                    const TableDefinition& definition);

// Those that give the table `base` the `definition` that `operation` asks for. None if it has that already.
std::vector<Update> DefinitionUpdates(const TableMetadata& base, const TableDefinition& definition,
                                      Operation operation);

}  // namespace lochan::iceberg
