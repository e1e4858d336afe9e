// The web console's pages, scripts and fonts. cmake/Console.cmake builds them in.
#pragma once

#include <string_view>

namespace lochan::server {

// Empty if there is none of that name.
std::string_view ConsoleFile(std::string_view name);

}  // namespace lochan::server
