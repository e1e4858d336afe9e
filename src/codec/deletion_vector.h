// A set of deleted positions as Iceberg and Delta both store it: a length, a magic number, a portable Roaring
// bitmap and a checksum. Thread-safe.
#pragma once

#include <string>
#include <string_view>

#include "codec/position_set.h"

namespace lochan {

// The length and the checksum.
inline constexpr std::int64_t kDeletionVectorFrameBytes = 8;

std::string EncodeDeletionVector(const PositionSet& positions);
// Puts a length and a checksum round a magic number and a bitmap.
std::string FrameDeletionVector(const std::string& body);
// Throws kCorrupt.
PositionSet DecodeDeletionVector(std::string_view bytes);

}  // namespace lochan
