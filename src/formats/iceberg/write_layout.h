// What a table's write.* properties ask of new data files. Thread-safe.
#pragma once

#include <string>
#include <string_view>

#include "base/ids.h"
#include "formats/iceberg/metadata.h"
#include "table/table.h"

namespace lochan::iceberg {

// For a write to `base`, in the folder `table_location`, after which the table will have `definition`. The
// layout borrows `ids`. Throws kInvalid, naming the property, for a value that makes no sense.
WriteLayout MakeWriteLayout(const TableMetadata& base, const TableDefinition& definition,
                            const std::string& table_location, IdSource& ids);

std::string DataFolder(const Properties& properties, const std::string& table_location);

// Throws if `key` is one of the properties that shape a layout, and cannot have this value.
void CheckLayoutProperty(std::string_view key, std::string_view value);

}  // namespace lochan::iceberg
