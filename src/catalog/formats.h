// The table formats that Lochan knows. Thread-safe.
#pragma once

#include <array>
#include <string_view>

#include "formats/delta/delta.h"
#include "formats/hive/hive.h"
#include "formats/iceberg/iceberg.h"

namespace lochan {

struct Formats {
  // Borrows `text`, without which CSV and JSON cannot be read.
  explicit Formats(const Services& services, const hive::TextFiles* text = nullptr);

  std::array<const Format*, 3> All() const { return {&iceberg, &delta, hudi.get()}; }
  // By name, in any letter case. Null if there is none.
  const Format* Find(std::string_view name) const;
  // The same for folders of plain files, which are none of All().
  const hive::FolderFormat* FindFolder(std::string_view name) const;
  const Format& Default() const { return iceberg; }

  iceberg::IcebergFormat iceberg;
  delta::DeltaFormat delta;
  std::unique_ptr<const Format> hudi;
  std::array<hive::FolderFormat, 5> folders;
};

}  // namespace lochan
