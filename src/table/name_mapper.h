// The ability of a Format to take files that were not written for its tables, and so have no field ids.
#pragma once

#include <vector>

#include "table/snapshot.h"

namespace lochan {

class NameMapper {
 public:
  virtual ~NameMapper() = default;

  // Edits `definition`, so that the snapshots that have it give `names` in their ColumnMapping.
  virtual void SetNames(TableDefinition& definition, const std::vector<FieldNames>& names) const = 0;
};

}  // namespace lochan
