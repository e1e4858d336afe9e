// What makes a table slow or dear, each with its cure. Changes nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commands/upkeep/borrowers.h"

namespace lochan::commands {

struct Finding {
  enum class Cost : std::uint8_t {
    kNothing,
    kHistory,
    kRows,
    kDesign,  // Statements that name partitions come to mean something else.
    kChoice,  // The statement is one of several ways, or has a blank to fill in.
  };

  std::string problem;
  std::string statements;
  Cost cost = Cost::kNothing;
};

std::vector<Finding> Examine(Context& context, const OpenTable& table, Borrowers& borrowers);

}  // namespace lochan::commands
