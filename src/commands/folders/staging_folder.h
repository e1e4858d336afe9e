// A place on the disk where the engine writes files that are then copied into a store. It goes with this
// object.
#pragma once

#include <filesystem>
#include <string>

#include "storage/location.h"

namespace lochan::commands {

class StagingFolder {
 public:
  // Hidden inside `target` if that is on the disk, where there is sure to be room. Makes nothing.
  StagingFolder(const std::string& target, const std::string& id)
      : path_(IsRemote(target) ? (std::filesystem::temp_directory_path() / ("lochan-" + id)).string()
                               : JoinLocation(target, "_copy_" + id)) {}
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& Path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace lochan::commands
