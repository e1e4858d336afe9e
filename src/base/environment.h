// Environment variables. One that is empty counts as not set. Thread-safe while nobody sets one.
#pragma once

#include <cstdlib>
#include <string>

namespace lochan {

inline std::string Variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// Does not look whether it exists, so that the caller's own error can name it.
inline std::string TemporaryFolder() { return Variable("TMPDIR", "/tmp"); }

}  // namespace lochan
