// What a query names only to leave it out. Pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lochan::sql {

// The names after `* EXCLUDE` and `* EXCEPT`.
std::vector<std::string> ExcludedColumns(std::string_view query);

}  // namespace lochan::sql
