// The statistics in an ORC footer, as those of a table. Pure.
#pragma once

#include <orc/Reader.hh>
#include <vector>

#include "datafile/decoder.h"

namespace lochan::datafile {

// `columns` are those of the struct `parent`. What lies in lists and maps gets none.
void AddOrcStatistics(const orc::Reader& reader, const orc::Type& parent, std::vector<FileColumn>& columns);

}  // namespace lochan::datafile
