// Writes a file's statistics as JSON, by "Per-file Statistics" in the protocol. Thread-safe.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "table/snapshot.h"

namespace lochan::delta {

// The same statistics, marked as those of a file that has since lost rows.
std::string WithWideBounds(std::string_view stats);

class StatsWriter {
 public:
  explicit StatsWriter(const TableDefinition& definition);

  // Nullopt if not even the number of rows is known. A bound that some reader might misjudge is left out.
  std::optional<std::string> Write(const DataFile& file) const;

 private:
  std::vector<Field> columns_;
  std::set<FieldId> indexed_;
};

}  // namespace lochan::delta
