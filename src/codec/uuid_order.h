// Formats order UUIDs by their bytes, but Iceberg's Java library compares them as two signed numbers. Pure.
#pragma once

#include <string_view>

namespace lochan {

// Whether that library would skip what lies between these bounds, taking the upper one for the lower.
inline bool MisleadJava(std::string_view lower_uuid, std::string_view upper_uuid) {
  const auto signs_differ = [&](int byte) {
    return ((lower_uuid.at(byte) ^ upper_uuid.at(byte)) & 0x80) != 0;
  };
  return signs_differ(0) || signs_differ(8);
}

}  // namespace lochan
