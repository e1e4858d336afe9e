// The last part of a name such as sales.branch_trial, which picks a version of the table before it. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sql/statement.h"

namespace lochan::sql {

struct Selector {
  enum class Kind : std::uint8_t { kBranch, kTag, kVersion, kTimeMs };

  Kind kind = Kind::kBranch;
  std::string value;
};

// branch_NAME, tag_NAME, snapshot_id_NUMBER or at_timestamp_NUMBER.
std::optional<Selector> ReadSelector(std::string_view part);

struct SelectedName {
  Name table;
  Selector selector;
};

// Takes t.branch_x apart, and also "t$branch_x", which is how it reaches the engine.
std::optional<SelectedName> SplitSelector(Name name);

}  // namespace lochan::sql
