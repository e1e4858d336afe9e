// A set of deleted positions as Iceberg and Delta both store it: a length, a magic number, a portable Roaring
// bitmap and a checksum. Thread-safe.
#pragma once

#include <string>
#include <string_view>

#include "codec/position_set.h"

namespace lochan {

std::string EncodeDeletionVector(const PositionSet& positions);
// Throws kCorrupt.
PositionSet DecodeDeletionVector(std::string_view bytes);

}  // namespace lochan
