// Puts the files of a COPY ... TO with PARTITION_BY into their folder. The engine would clear the folder
// before the query has run, so it writes to a hidden one, and nothing that was there goes until all that is
// new is in place.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "commands/context.h"
#include "commands/folders/staging_folder.h"

namespace lochan::commands {

// Writes a staged file's rows to the output, which it leaves to be finished. Any thread may call it. With
// none, a file stays as it is.
using Transfer = std::function<void(const ObjectInfo& staged, ObjectWriter& output)>;

PutResult PutStaged(ObjectStore& store, const ObjectInfo& staged, const std::string& target, PutMode mode,
                    const Transfer& transfer);

class FolderWrite {
 public:
  // Takes APPEND, OVERWRITE and OVERWRITE_OR_IGNORE out of `options`. Throws if they do not allow for what
  // the folder holds.
  FolderWrite(Context& context, std::string location, std::map<std::string, sql::SqlText>& options);
  FolderWrite(const FolderWrite&) = delete;
  FolderWrite& operator=(const FolderWrite&) = delete;
  // Removes what was not published.
  ~FolderWrite();

  // Where the engine is to write.
  const std::string& Staging() const { return staging_; }
  void Publish(const Transfer& transfer);

 private:
  enum class Mode : std::uint8_t { kNew, kAppend, kReplaceAll, kReplaceWritten };

  Mode TakeMode(std::map<std::string, sql::SqlText>& options) const;
  void CheckAlike(const ObjectInfo& staged) const;
  // Those of the old files that give way to `staged`.
  std::vector<std::string> Replaced(const std::vector<ObjectInfo>& staged) const;

  Context& context_;
  ObjectStore& store_;
  const std::string location_;
  const std::string id_;
  const StagingFolder staging_folder_;
  const std::string& staging_ = staging_folder_.Path();
  const Mode mode_;
  std::vector<ObjectInfo> old_;
  std::vector<std::string> unconfirmed_;
};

}  // namespace lochan::commands
