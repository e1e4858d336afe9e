// Writes a file's statistics as JSON, by "Per-file Statistics" in the protocol. Thread-safe.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/delta/properties.h"
#include "table/snapshot.h"

namespace lochan::delta {

class StatsWriter {
 public:
  StatsWriter(const TableDefinition& definition, const WriteSettings& settings);

  // Nullopt if not even the number of rows is known. A bound that some reader might misjudge is left out.
  std::optional<std::string> Write(const DataFile& file) const;

 private:
  std::vector<Field> columns_;
  std::set<FieldId> indexed_;
};

}  // namespace lochan::delta
