// A place on the disk where the engine writes files that are then copied into a store. It goes with this
// object.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <string>

#include "base/environment.h"
#include "storage/local_store.h"
#include "storage/location.h"

namespace lochan::commands {

class StagingFolder {
 public:
  // Hidden inside `target` if that is on the disk, where there is sure to be room. Makes nothing.
  StagingFolder(const std::string& target, const std::string& id)
      : is_temporary_(IsRemote(target)),
        path_(is_temporary_ ? JoinLocation(NormalizeLocation(TemporaryFolder()), "lochan-" + id)
                            : JoinLocation(target, "_copy_" + id)) {}
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& Path() const { return path_; }

  void Make() const {
    if (!is_temporary_) return MakeLocalFolder(path_);
    if (mkdir(path_.c_str(), S_IRWXU) == 0) return;
    throw Error(ErrorCode::kIo, {.what = "cannot make a folder: " + std::generic_category().message(errno),
                                 .where = path_,
                                 .next = "set TMPDIR to a folder that has room for the files"});
  }

 private:
  bool is_temporary_;
  std::string path_;
};

}  // namespace lochan::commands
