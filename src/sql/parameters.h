// The values of a script's placeholders, and how the engine is told of them. Pure.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lochan/parameter.h"

namespace lochan::sql {

struct Parameters {
  std::map<std::string, Parameter> named = {};  // For each :name.
  std::vector<Parameter> positional = {};       // For each ?, in order.
};

// One operand that has this value and type. A string is a literal, which takes the type that its place needs.
// Throws kBadValue for text that is not UTF-8.
std::string Literal(const Parameter& parameter);
// The elements of a list, as they follow IN.
std::string LiteralList(const Parameter& list);

}  // namespace lochan::sql
