// Tells whether the process that left a mark is still running. Thread-safe.
#pragma once

#include <string>
#include <string_view>

namespace lochan {

// Names this process, and has no spaces.
std::string ProcessMark();
// False if that cannot be told, as of a process on another machine.
bool HasEnded(std::string_view mark);

}  // namespace lochan
