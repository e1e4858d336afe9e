// Reads a file's statistics from JSON, widening whatever its writer may have rounded or cut. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table/data_file.h"

namespace lochan::delta {

enum class Bound : std::uint8_t { kLower, kUpper };

// U+10FFFF. After a prefix, it makes an upper bound for the strings that start with it.
inline constexpr std::string_view kLastCodePoint = "\xF4\x8F\xBF\xBF";

struct FileStats {
  std::optional<std::int64_t> record_count = {};
  std::vector<ColumnStats> columns = {};
};

// The number of rows alone.
std::optional<std::int64_t> CountInStats(std::string_view json);

class StatsReader {
 public:
  // Reads the number of rows, and the statistics of those leaves of `columns` that are `wanted`.
  // The bounds of `once_floats` may have been written for a FLOAT.
  StatsReader(const std::vector<Field>& columns, const std::function<bool(FieldId)>& wanted,
              std::set<FieldId> once_floats = {});

  // What cannot be understood is unknown.
  FileStats Read(std::string_view json) const;

 private:
  class Parser;

  // A wanted leaf, or a struct that holds some.
  struct Node {
    std::size_t leaf = 0;
    std::map<std::string, Node, std::less<>> children;
  };

  Node Index(const std::vector<Field>& fields, const std::function<bool(FieldId)>& wanted);

  std::vector<Field> leaves_;
  Node root_;
  std::set<FieldId> once_floats_;
};

}  // namespace lochan::delta
