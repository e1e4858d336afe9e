// What a query's plan tells of keeping its result up to date. Plain values.
#pragma once

#include <string>
#include <vector>

#include "sql/sql_text.h"

namespace lochan {
class Snapshot;
}

namespace lochan::engine {

// One place where a query reads a stored table.
struct Reading {
  std::string name;
  const Snapshot* snapshot = nullptr;
  // What makes rows of the result depend on more than one of its rows, such as "DISTINCT". If this and
  // `beside` are empty, the result for two sets of its rows is the result for one and that for the other.
  std::string obstacle = {};
  // The same, if the query's last GROUP BY and what follows it are left out.
  std::string obstacle_to_groups = {};
  std::vector<std::size_t> joined = {};  // The earlier readings that it is joined with.
  // For each other branch of each UNION ALL above it, the readings of that branch, which may be none.
  std::vector<std::vector<std::size_t>> beside = {};
};

struct Outline {
  std::vector<Reading> readings = {};
  // What may give another result though the tables are the same, such as "now()". Empty if nothing may.
  std::string varies_by = {};
  // Whether equal values of its columns may be stored as different ones, as under a collation.
  bool compares_loosely = false;
  // The settings that bear on its result.
  std::string time_zone = {};
  std::string default_order = {};
};

// A query in two halves. Between them stand totals, which can be added to and taken from.
struct Aggregation {
  // It has a row for each group: the keys, then the number of its rows, then other counts and sums.
  sql::SqlText totals;
  std::size_t keys = 0;
  // Whether it sums floating-point numbers, which cannot be taken from a sum exactly.
  bool is_inexact = false;
  // The query's own result, from totals that it reads as kTotalsName.
  sql::SqlText result = {};
};

inline constexpr const char* kTotalsName = "__lochan_totals";

}  // namespace lochan::engine
