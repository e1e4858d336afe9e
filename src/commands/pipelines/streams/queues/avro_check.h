// Finds what is wrong with one Avro value before it joins others, since a scan fails as a whole. Pure.
#pragma once

#include <string_view>

#include "codec/avro_schema.h"

namespace lochan::commands {

// Throws kBadValue unless `bytes` are exactly one value of the type, and a table can hold it.
void CheckAvroValue(std::string_view bytes, const avro::Type& type);

}  // namespace lochan::commands
