// Turns one value of a text file into the text that a cast in SQL reads exactly. Pure functions.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "commands/load/spelling.h"
#include "lochan/error.h"
#include "table/schema.h"

namespace lochan::commands::load {

// Who chose a column's type.
enum class Origin : std::uint8_t { kUser, kEarlierLoad, kThisLoad };

struct Conversion {
  std::string_view column;  // For messages.
  const Type& type;
  Origin origin;
  Readings readings;
  const Spelling& spelling;
};

// Throws kBadValue, naming the column and the value, if it does not fit, would be rounded or cut, or has two
// meanings. Text, binary and nested types are left to the cast.
std::string Convert(std::string_view text, const Conversion& conversion);

Error DoesNotFit(std::string_view text, std::string_view column, const Type& type, std::string_view why = {},
                 std::string next = {});
Error MissingValue(std::string_view column);
Error UnknownColumn(std::string_view column);
// The column, as it is displayed, if that made the error.
std::optional<std::string> UnknownColumnOf(const Error& error);

}  // namespace lochan::commands::load
