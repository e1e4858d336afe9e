// The library cannot read or write any timestamp without a time zone database, and small systems have none.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>

namespace lochan::datafile {

// The system's, or else the one beside this module. Thread-safe.
inline void FindTimeZones() {
  static std::once_flag found;
  std::call_once(found, [] {
    Dl_info module = {};
    dladdr(&found, &module);
    std::error_code ignored;
    for (const std::filesystem::path& folder :
         {std::filesystem::path("/usr/share/zoneinfo"),
          std::filesystem::path(module.dli_fname).replace_filename("zoneinfo")}) {
      if (std::filesystem::exists(folder / "GMT", ignored)) setenv("TZDIR", folder.c_str(), 0);
    }
  });
}

}  // namespace lochan::datafile
