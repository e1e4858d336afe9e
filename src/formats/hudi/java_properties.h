// The text of java.util.Properties, as in hoodie.properties: Latin-1 with escapes. Keys and values are UTF-8
// here. Pure.
#pragma once

#include <string>
#include <string_view>

#include "table/snapshot.h"

namespace lochan::hudi {

// Throws kCorrupt.
Properties ParseJavaProperties(std::string_view text);

// A line for each, in ASCII.
std::string JavaPropertiesText(const Properties& properties);

}  // namespace lochan::hudi
