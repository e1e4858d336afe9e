// Parts of the program whose libraries would slow every start, and which are therefore loaded on first use.
// They lie in ../lib, seen from the program. Thread-safe.
#pragma once

#include <string>

namespace lochan {

// The address of a function with C linkage. Its module stays loaded. Throws kUnsupported if it cannot be.
void* FindInModule(const std::string& module, const char* function);

}  // namespace lochan
