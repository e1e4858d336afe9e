// The library cannot read or write any timestamp without a time zone database, and small systems have none.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <mutex>

namespace lochan::datafile {

// Thread-safe.
inline void FindTimeZones() {
  static std::once_flag found;
  std::call_once(found, [] {
    std::error_code ignored;
    for (const char* folder : {"/usr/share/zoneinfo", LOCHAN_ZONE_FOLDER}) {
      if (std::filesystem::exists(std::filesystem::path(folder) / "GMT", ignored)) setenv("TZDIR", folder, 0);
    }
  });
}

}  // namespace lochan::datafile
