// Checks text that came from outside. Pure.
#pragma once

#include <string_view>

namespace lochan {

bool IsUtf8(std::string_view text);

}  // namespace lochan
