// Which format version a table must have. Thread-safe.
#pragma once

#include <cstdint>

#include "formats/iceberg/metadata.h"

namespace lochan::iceberg {

// A field whose type or default version 2 cannot hold. Null if there is none.
const Field* FindNeedForVersion3(const std::vector<Field>& fields);

// The version of the table `base` once it has `definition`: never lower than it is, than the property
// format-version asks for, or than the columns need. Throws kInvalid if the property asks for too little.
std::int32_t VersionFor(const TableMetadata& base, const TableDefinition& definition);

}  // namespace lochan::iceberg
