// The spec's rules for a table's next schema and partitioning. Thread-safe.
#pragma once

#include <cstdint>

#include "formats/iceberg/metadata.h"

namespace lochan::iceberg {

// Throws kInvalid or kUnsupported, naming the column, if `base` cannot take on `definition` in the format
// version `version`, or other engines could then not open it.
void CheckEvolution(const TableMetadata& base, const TableDefinition& definition, std::int32_t version);

// The partitioning of `definition` as a spec with this id. Fields that the table has had before keep their
// ids.
SpecInfo NextSpec(const TableMetadata& base, const TableDefinition& definition, std::int32_t id);

}  // namespace lochan::iceberg
