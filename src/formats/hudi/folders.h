// Between the values of a partition and the path of its folder. Thread-safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/hudi/config.h"

namespace lochan::hudi {

class Folders {
 public:
  struct Reading {
    PartitionValues values;
    // The places of the strings that are NULL. Their folder is also that of the empty string.
    std::vector<std::size_t> doubted = {};
  };

  Folders(const Config& config, const TableDefinition& definition);

  // Throws kBadValue for a value that would lead elsewhere.
  std::string PathOf(const PartitionValues& values) const;
  // Nullopt if the path does not tell.
  std::optional<Reading> Read(const std::string& path) const;

 private:
  std::string Spell(const Value& value, const Field& column) const;

  std::vector<Field> columns_;
  bool is_hive_style_;
  bool escapes_;
};

}  // namespace lochan::hudi
