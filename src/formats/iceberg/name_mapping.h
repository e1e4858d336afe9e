// The JSON by which the columns of data files that have no field ids are found. Thread-safe.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/name_mapper.h"

namespace lochan::iceberg {

class PropertyNameMapper : public NameMapper {
 public:
  void SetNames(TableDefinition& definition, const std::vector<FieldNames>& names) const override;
};

std::vector<FieldNames> ParseNameMapping(std::string_view json);

// Adds the names of the fields that are new or renamed in `after`. A name that the mapping has already stays
// with its field, even a dropped one, so that old files' values never turn up in another column.
std::string EvolveNameMapping(std::string_view json, const std::vector<Field>& before,
                              const std::vector<Field>& after);

}  // namespace lochan::iceberg
