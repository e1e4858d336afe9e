// Rows that Lochan works out itself, such as those of SHOW TABLES and `t.snapshots`.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "table/schema.h"

namespace lochan {

// Takes the rows of a listing, each with a cell for every column.
struct RowVisitor {
  std::function<void(const std::vector<Cell>&)> take;
  // For each column, whether it is looked at. The cells of the others may be left NULL.
  std::vector<bool> wanted;

  void operator()(const std::vector<Cell>& row) const { take(row); }
};

struct ListedRelation {
  std::vector<Field> columns;
  // May be called more than once, and on any thread.
  std::function<void(const RowVisitor&)> produce;
};

}  // namespace lochan
