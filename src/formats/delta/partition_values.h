// Partition values as the log's text, by "Partition Value Serialization" in the protocol.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/delta/actions.h"
#include "table/snapshot.h"

namespace lochan::delta {

// Whether other engines read this date or timestamp as text: they need a year of four digits. True for any
// other type.
bool HasPlainYear(const Value& value, const Type& type);

// Converts the values of one definition's partition columns. Thread-safe.
class PartitionColumns {
 public:
  explicit PartitionColumns(const TableDefinition& definition);

  // Nullopt if a value is not of its column's type.
  std::optional<PartitionValues> Parse(const TextMap& texts) const;

  // These two throw kBadValue for a value that would not be read back as it is.
  TextMap Serialize(const PartitionValues& values) const;
  // "day=2026-02-01/region=north/".
  std::string Folder(const PartitionValues& values) const;

 private:
  std::vector<Field> columns_;
};

}  // namespace lochan::delta
