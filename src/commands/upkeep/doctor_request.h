// What `lochan doctor` is asked. A plain value.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/amounts.h"

namespace lochan {

struct DoctorRequest {
  std::string table = {};  // Empty for all.
  bool fixes = false;
  std::int64_t stale_after_ms = 90 * kDayMs;
  std::optional<double> price = {};  // Of keeping 2^30 bytes for a month, in any currency.
};

}  // namespace lochan
