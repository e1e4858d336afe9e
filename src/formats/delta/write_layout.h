// What a Delta table asks of new data files.
#pragma once

#include "base/ids.h"
#include "formats/delta/delta_snapshot.h"

namespace lochan::delta {

// For a write on `base`, after which the table has `definition`. Throws as Table::BeginWrite does.
WriteLayout LayoutOf(const DeltaSnapshot& base, const TableDefinition& definition, IdSource& ids);

}  // namespace lochan::delta
