// An empty folder on the local disk, removed with all that it holds when the object goes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "storage/location.h"

namespace lochan::testing {

class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / ("lochan-" + IdSource().NewUuid())) {
    std::filesystem::create_directory(path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const std::string& Path() const { return path_; }
  std::string operator/(std::string_view rest) const { return JoinLocation(path_, rest); }

 private:
  std::string path_;
};

}  // namespace lochan::testing
