// ZeroMQ's Base85: five characters for every four bytes. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lochan {

// The length of `bytes` is a multiple of four.
std::string ToZ85(std::string_view bytes);
std::optional<std::string> FromZ85(std::string_view text);

}  // namespace lochan
