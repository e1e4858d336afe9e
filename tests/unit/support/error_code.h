// Lets a test compare the outcome of a call with an error code.
#pragma once

#include <functional>
#include <optional>

#include "lochan/error.h"

namespace lochan::testing {

// Nullopt if `action` throws nothing.
inline std::optional<Error> ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

inline std::optional<ErrorCode> CodeOf(const std::function<void()>& action) {
  const std::optional<Error> error = ErrorOf(action);
  return error ? std::optional(error->Code()) : std::nullopt;
}

}  // namespace lochan::testing
