// Checks the tokens of an OpenID Connect provider against its keys. Thread-safe.
#pragma once

#include <string>

#include "server/options.h"

namespace lochan::server {

class OidcChecker {
 public:
  virtual ~OidcChecker() = default;

  // Throws kDenied, or kBusy if the keys cannot be had.
  virtual std::string UserOf(const std::string& token) = 0;
};

// What the module `serve` exports, with C linkage. The caller owns the result.
using MakeOidcChecker = OidcChecker*(const OidcOptions& options);

}  // namespace lochan::server
