// Turns a change into requirements on a table's metadata and updates to it, whoever is to publish them.
#pragma once

#include <optional>
#include <string>

#include "formats/iceberg/attempt_files.h"
#include "formats/iceberg/iceberg_snapshot.h"
#include "formats/iceberg/updates.h"
#include "table/format.h"

namespace lochan::iceberg {

struct CommitPlan {
  TableCommit commit;
  Summary summary;                     // Of the snapshot that it makes, if any.
  std::optional<std::string> upgrade;  // See MayUpgrade.
};

// The manifests and delete files go to `attempt`, and are discarded if this throws.
CommitPlan PlanCommit(const IcebergSnapshot& base, const Change& change, const Services& services,
                      AttemptFiles& attempt);

}  // namespace lochan::iceberg
