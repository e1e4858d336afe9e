#include "table/data_file.h"

#include <algorithm>

namespace lochan {

const ColumnStats* DataFile::FindStats(FieldId field) const {
  const auto found = std::ranges::find(stats, field, &ColumnStats::field);
  return found == stats.end() ? nullptr : &*found;
}

}  // namespace lochan
