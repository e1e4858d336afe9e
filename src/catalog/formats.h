// The table formats that Lochan knows. Thread-safe.
#pragma once

#include <array>
#include <string_view>

#include "formats/delta/delta.h"
#include "formats/iceberg/iceberg.h"

namespace lochan {

struct Formats {
  explicit Formats(const Services& services) : iceberg(services), delta(services) {}

  std::array<const Format*, 2> All() const { return {&iceberg, &delta}; }
  // By name, in any letter case. Null if there is none.
  const Format* Find(std::string_view name) const;
  const Format& Default() const { return iceberg; }

  iceberg::IcebergFormat iceberg;
  delta::DeltaFormat delta;
};

}  // namespace lochan
