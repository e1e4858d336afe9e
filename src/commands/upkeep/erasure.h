// Takes the rows that meet a condition out of one place for good. For one statement.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "commands/upkeep/erase_condition.h"

namespace lochan::commands {

class Erasure {
 public:
  virtual ~Erasure() = default;

  // What it would cost. It changes nothing.
  virtual std::string Preview() = 0;
  virtual void Run() = 0;
  // After that: the lines that tell what it did, and the copies that it could not reach.
  virtual std::string Receipt() const = 0;
  virtual std::vector<std::string> Left() = 0;
};

// From every version of a table that ResolveForCleanUp gave. Throws if the condition makes no sense for it.
std::unique_ptr<Erasure> EraseFromTable(Context& context, OpenTable table, const ErasureCondition& condition);

}  // namespace lochan::commands
