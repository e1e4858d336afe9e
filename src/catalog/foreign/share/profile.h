// The file by which a provider lets a recipient in. A plain value.
#pragma once

#include <cstdint>
#include <string>

#include "storage/credential.h"

namespace lochan::share {

struct Profile {
  std::string endpoint;
  Credential credential;  // With no name.
};

// Throws kInvalid, and quotes nothing of the file.
Profile ReadProfile(const std::string& text, std::int64_t now_ms);

}  // namespace lochan::share
