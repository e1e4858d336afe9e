// A parser may refuse its input with an Error. Any other exception, a crash, a hang or a leak is a bug.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "lochan/error.h"

namespace lochan::fuzz {

template <typename Parse>
int Try(const std::uint8_t* data, std::size_t size, const Parse& parse) {
  try {
    parse(std::string_view(reinterpret_cast<const char*>(data), size));
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kInternal) throw;
  }
  return 0;
}

}  // namespace lochan::fuzz
