// Gathers like rows into the same files, so that a filter on any of some columns skips most of them.
//
// The space of those columns is cut in two again and again, until there is a box for each file. Widths are
// measured in the ranks of a sample, so skew, common prefixes and NULLs make no difference. Unlike the
// stretches of a space-filling curve, boxes never overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "table/data_file.h"
#include "table/snapshot.h"

namespace lochan {

struct WriteLayout;

// The code points or bytes to keep in the bounds of a column that a file is clustered by. The usual few may
// all be a common prefix.
inline constexpr std::size_t kClusteredBoundLength = 256;

// Immutable.
class Cells {
 public:
  struct Place {
    std::int32_t file = 0;
    std::int32_t cell = 0;  // A smaller box, by which row groups can be skipped. Neighbours are close.
  };

  // Each row of `sample` has a value for each of `columns`. There may be fewer boxes than are asked for.
  Cells(std::vector<FieldId> columns, const std::vector<std::vector<Value>>& sample, std::int64_t files,
        std::int64_t cells_per_file);

  const std::vector<FieldId>& Columns() const { return columns_; }
  Place Locate(std::span<const Value> row) const;
  // The same for many rows, given a column at a time, if the values of all columns are integers.
  static constexpr std::int64_t kNullInteger = std::numeric_limits<std::int64_t>::min();
  std::vector<Place> LocateIntegers(std::span<const std::vector<std::int64_t>> columns) const;
  std::int32_t FileCount() const { return nodes_.back().place.file + 1; }
  std::int32_t CellCount() const { return nodes_.back().place.cell + 1; }

 private:
  class Builder;

  // Rows below `bound` go to the next node, and the others to `upper`. Zero there makes it a leaf.
  struct Node {
    std::size_t column = 0;
    Value bound = {};
    std::size_t upper = 0;
    Place place = {};
  };

  std::vector<FieldId> columns_;
  std::vector<Node> nodes_;
};

// Those of `columns` that the table has, that have bounds, and that vary within a partition.
std::vector<FieldId> Clusterable(std::vector<FieldId> columns, const TableDefinition& definition);

// A file's name says by which fields it was clustered, as in UUID-by3x1.parquet, since not every format has a
// place for that. It only saves work: no answer depends on it.
void MarkAsClustered(WriteLayout& layout, const std::vector<FieldId>& columns);
// Empty if the name does not say.
std::vector<FieldId> ClusteredBy(const DataFile& file);

}  // namespace lochan
