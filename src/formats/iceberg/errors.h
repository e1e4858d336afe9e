// The errors that every part of the format raises.
#pragma once

#include <string>
#include <string_view>

#include "lochan/error.h"

namespace lochan::iceberg {

inline Error Damaged(std::string_view problem) {
  return {ErrorCode::kCorrupt, {.what = "Iceberg metadata is damaged: " + std::string(problem)}};
}

inline Error Unsupported(std::string_view feature, std::string next = {}) {
  return {ErrorCode::kUnsupported,
          {.what = "Lochan does not support " + std::string(feature), .next = std::move(next)}};
}

// Runs `work`, and adds the file's location to an error that names no place.
template <typename Work>
auto InFile(const std::string& location, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.At(location);
  }
}

}  // namespace lochan::iceberg
