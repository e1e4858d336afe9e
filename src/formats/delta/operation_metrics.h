// What a commit did, in numbers, under the names that Spark has for each operation.
#pragma once

#include "formats/delta/actions.h"
#include "table/change.h"

namespace lochan::delta {

// `actions` are those that carry out `change` on `base`.
TextMap OperationMetrics(const Snapshot& base, const Change& change, const Actions& actions);

}  // namespace lochan::delta
