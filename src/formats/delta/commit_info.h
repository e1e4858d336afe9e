// The `commitInfo` action: a change in Spark's words, and any writer's commit in the neutral model's.
#pragma once

#include <cstdint>

#include "formats/delta/actions.h"
#include "table/table.h"

namespace lochan::delta {

// `actions` are those that carry out `change` on `base`.
CommitInfo DescribeChange(const Snapshot& base, const Change& change, const Actions& actions,
                          std::int64_t now_ms);

VersionInfo DescribeVersion(std::int64_t version, std::int64_t committed_ms, const Actions& actions);

}  // namespace lochan::delta
