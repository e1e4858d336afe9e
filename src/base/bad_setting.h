// The refusal of a value that was given to a setting or a table property. `wanted` follows "set it to".
#pragma once

#include <string_view>

#include "lochan/error.h"

namespace lochan {

Error BadSetting(std::string_view name, std::string_view value, std::string_view wanted);
Error BadProperty(std::string_view key, std::string_view value, std::string_view wanted);

}  // namespace lochan
