// Types as Hive spells them, such as map<string,array<decimal(9,2)>>. Pure.
#pragma once

#include <string>
#include <string_view>

#include "table/schema.h"

namespace lochan {

// One that Hive lacks goes by the nearest that it has.
std::string HiveTypeName(const Type& type);
// Its fields have no ids yet. Throws kUnsupported.
Type ParseHiveType(std::string_view text);

}  // namespace lochan
