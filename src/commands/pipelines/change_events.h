// Turns the records of APPLY CHANGES, of whatever make, into events of one shape.
#pragma once

#include <string>
#include <vector>

#include "commands/pipelines/step_table.h"

namespace lochan::commands {

inline constexpr const char* kSequenceColumn = "__lochan_sequence";
inline constexpr const char* kGoneColumn = "__lochan_gone";
// Among the events of one key and sequence, the highest counts.
inline constexpr const char* kRankColumn = "__lochan_rank";

struct ChangeEvents {
  // A query of the table's columns, and then those three. No sequence is NULL.
  sql::SqlText rows;
  std::vector<std::string> columns;
  std::vector<std::string> keys;
  std::string order;  // What the sequence is made of.
};

// Screens the rows, and rejects records that cannot be placed.
ChangeEvents EventsOf(Context& context, const sql::Step& step, StepTable& table, const sql::SqlText& records);

}  // namespace lochan::commands
