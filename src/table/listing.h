// Rows that Lochan works out itself, such as those of SHOW TABLES and `t.snapshots`.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "table/schema.h"

namespace lochan {

// For some columns of text, by name: all the values that a wanted row may have.
using WantedTexts = std::map<std::string, std::set<std::string>>;

// Takes the rows of a listing, each with a cell for every column.
struct RowVisitor {
  std::function<void(const std::vector<Cell>&)> take;
  // For each column, whether it is looked at. The cells of the others may be left NULL.
  std::vector<bool> wanted;
  // Rows that these rule out may be left out, or given all the same.
  WantedTexts texts = {};

  void operator()(const std::vector<Cell>& row) const { take(row); }
};

struct ListedRelation {
  std::vector<Field> columns;
  // May be called more than once, and on any thread.
  std::function<void(const RowVisitor&)> produce;
};

}  // namespace lochan
