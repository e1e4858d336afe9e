// The types of values that are given as text, as --param gives them. Pure.
#pragma once

#include <optional>
#include <string>

#include "sql/token.h"

namespace lochan::sql {

// A parameter in arithmetic is the number, date or time that it spells. No type could be found for it
// otherwise. Nullopt for any other token.
std::optional<std::string> TypedOperand(const Token& token);

}  // namespace lochan::sql
