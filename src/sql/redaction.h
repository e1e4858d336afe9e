// What may be recorded of a statement. Pure.
#pragma once

#include <string>
#include <string_view>

namespace lochan::sql {

// With `?` for each string, number and secret, and with no comments.
std::string WithoutLiterals(std::string_view statement);

// Its first word, or two if the second tells the kind: SELECT, CREATE TABLE.
std::string ActionOf(std::string_view statement);

}  // namespace lochan::sql
