// How the files of one write are named, keyed and grouped.
#pragma once

#include <memory>

#include "formats/hudi/open_instant.h"
#include "table/table.h"

namespace lochan::hudi {

// Borrows `base`, which may have pending changes.
WriteLayout LayoutOf(const Snapshot& base, const TableDefinition& definition,
                     std::shared_ptr<OpenInstant> instant);

}  // namespace lochan::hudi
