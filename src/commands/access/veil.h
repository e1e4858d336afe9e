// What stands between one user and a table's rows: a row filter, masks, and grants of only some columns.
// Immutable.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/relation.h"
#include "governance/rulebook.h"
#include "lochan/error.h"

namespace lochan::commands {

struct Veil {
  struct Call {
    governance::Function function;
    std::vector<governance::ColumnKey> columns;
  };

  std::string table;
  std::string grantee;  // Whose grants count: the user's, or those of a view's owner.
  engine::Authority of_policies;
  std::optional<Call> filter = {};
  std::vector<Call> masks = {};
  std::optional<std::vector<governance::ColumnKey>> granted = {};  // Nullopt for all.

  bool IsEmpty() const { return !filter && masks.empty() && !granted; }
  // Whether the user sees something else, or nothing, in place of this column of `version`.
  bool Hides(const Field& column, const Snapshot& version) const;
  // Whether it shows another value in the column's place.
  bool Masks(const Field& column, const Snapshot& version) const;
  // For what needs the whole table.
  Error Refusal() const;

  // `rows` have the columns of `version`, and then `others`, which pass as they are.
  engine::ViewRelation Over(engine::Relation rows, const Snapshot& version,
                            const std::vector<std::string>& others = {}) const;
};

// A query of what the function gives for one row of values of these types.
std::string TrialOf(const governance::Function& function, const std::vector<std::string>& types,
                    std::string_view wrapper = "");

}  // namespace lochan::commands
