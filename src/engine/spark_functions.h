// Spark's functions that the engine lacks, as macros in the engine's own SQL. Constant data; thread-safe.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lochan::engine {

struct MacroDefinition {
  std::string_view name;
  // Each reads as it would after CREATE MACRO and the name: "(a, b) AS coalesce(a, b)". A body may call
  // other macros of this list.
  std::vector<std::string> overloads;
};

// In any letter case. Null if there is none. Only those that name the user hide one of the engine's own.
const MacroDefinition* FindSparkFunction(std::string_view name);

}  // namespace lochan::engine
