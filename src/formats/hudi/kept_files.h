// Which files a table's kept versions need. Thread-safe.
#pragma once

#include <functional>
#include <memory>

#include "formats/hudi/moment.h"
#include "table/reachability.h"

namespace lochan::hudi {

// As Table::VisitFiles.
void VisitKeptFiles(const Moment& moment, const KeptFileVisitor& visit);
// As CanExpire::FilesOf.
std::unique_ptr<FileGraph> FilesOfVersions(std::shared_ptr<const Moment> moment,
                                           const std::function<bool(VersionId)>& is_chosen);

}  // namespace lochan::hudi
