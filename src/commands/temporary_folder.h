// Where a statement's passing files go.
#pragma once

#include <cstdlib>
#include <string>

namespace lochan::commands {

// Does not look whether it exists, so that the caller's own error can name it.
inline std::string TemporaryFolder() {
  const char* given = std::getenv("TMPDIR");
  return given != nullptr && *given != '\0' ? given : "/tmp";
}

}  // namespace lochan::commands
