// What a view is, whoever stores it. Plain values.
#pragma once

#include <string>
#include <vector>

#include "table/snapshot.h"

namespace lochan {

inline constexpr const char* kOwnDialect = "lochan";
inline constexpr const char* kSparkDialect = "spark";

struct ViewDefinition {
  std::string sql;  // The query, as its author typed it.
  std::string dialect = kOwnDialect;
  // Where its unqualified names are looked up. The catalog is empty if it is the one that holds the view.
  std::string default_catalog = {};
  std::string default_namespace = {};
  // As they were when the view was made. Empty in one that an earlier Lochan made.
  std::vector<Field> columns = {};
  std::vector<std::string> column_names = {};  // Empty to keep the query's own.
  // The query's columns when the view was made, which later changes to its tables do not alter. Empty for
  // all.
  std::vector<std::string> query_columns = {};
  std::string comment = {};
  Properties properties = {};  // Without the comment.

  bool operator==(const ViewDefinition&) const = default;
};

}  // namespace lochan
