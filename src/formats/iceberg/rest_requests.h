// The requests that Lochan sends to another's REST catalog, as JSON. Pure.
#pragma once

#include <optional>
#include <string>

#include "formats/iceberg/updates.h"

namespace lochan::iceberg {

// A CommitTableRequest for a commit that applies to `base`, which is null for a new table. In place of the
// commit's own requirements, some of which the protocol lacks, it requires all of `base` that it may rest on.
std::string CommitRequest(const std::string& identifier, const TableMetadata* base,
                          const TableCommit& commit);

// A CreateTableRequest that only stages the table, to learn its place and get credentials for that.
std::string StagingRequest(const std::string& name, const TableDefinition& definition,
                           const std::optional<std::string>& location);

}  // namespace lochan::iceberg
