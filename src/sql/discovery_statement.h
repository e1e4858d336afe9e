// Parsed statements that say what a thing is for: its tags, and a schema's comment and properties. Plain
// values.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/statement.h"

namespace lochan::sql {

// SET TAGS and UNSET TAGS.
struct ChangeTags {
  Securable on;
  std::optional<Name> column = {};
  Properties set = {};
  std::vector<std::string> unset = {};
};

// ALTER SCHEMA, and COMMENT ON SCHEMA, which sets "comment".
struct AlterSchema {
  Name space;
  Properties set = {};
  std::vector<std::string> unset = {};
};

struct DiscoveryStatement {
  std::variant<ChangeTags, AlterSchema> kind;
};

}  // namespace lochan::sql
