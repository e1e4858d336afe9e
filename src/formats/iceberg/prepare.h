// Prepares a change to an Iceberg table for its catalog. Thread-safe.
#pragma once

#include <memory>

#include "formats/iceberg/iceberg.h"
#include "formats/iceberg/iceberg_snapshot.h"
#include "formats/iceberg/updates.h"

namespace lochan::iceberg {

std::unique_ptr<CatalogCommit> PrepareCommit(const IcebergSnapshot& base, const Change& change,
                                             std::shared_ptr<CatalogLink> link, const Services& services);

// For one whose other files have been written already.
std::unique_ptr<CatalogCommit> PrepareCommit(TableFiles files, TableCommit commit,
                                             std::shared_ptr<CatalogLink> link, const Services& services);

}  // namespace lochan::iceberg
