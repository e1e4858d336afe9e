// Which files the versions in a Delta log need.
#pragma once

#include "formats/delta/log.h"
#include "table/table.h"

namespace lochan::delta {

// As Table::VisitFiles. The log goes on naming files that were removed longer ago than the table keeps them.
void VisitKeptFiles(const Log& log, const LogState& newest, const Services& services,
                    const KeptFileVisitor& visit);

}  // namespace lochan::delta
