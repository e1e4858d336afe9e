// Parsed statements about exposures: the dashboards and models that read the lake's tables. Plain values.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/cursor.h"

namespace lochan::sql {

struct CreateExposure {
  std::string name;
  IfExists if_exists = IfExists::kFail;
  std::vector<Name> sources = {};  // Tables and views, or their columns.
  Properties notes = {};           // Its type, url and comment.
};

struct DropExposure {
  std::string name;
  bool if_exists = false;
};

struct LineageStatement {
  std::variant<CreateExposure, DropExposure> statement;
};

// Each from after the word EXPOSURE, or LINEAGE.
Statement ParseCreateExposure(Cursor& cursor, IfExists if_exists);
Statement ParseDropExposure(Cursor& cursor);
Show ParseShowLineage(Cursor& cursor);

}  // namespace lochan::sql
