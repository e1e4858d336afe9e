// Reads which rows of a file are deleted, for a mirror to record in its own way. For one thread.
#pragma once

#include <map>
#include <string>

#include "codec/position_set.h"
#include "table/format.h"

namespace lochan::commands {

// For a table whose files may have logs.
Error MergesLogs();

class DeletedPositions {
 public:
  explicit DeletedPositions(const Services& services) : services_(services) {}

  // Throws kUnsupported if something other than their positions hides rows of the file.
  PositionSet Of(const ScanTask& task);

 private:
  using ByFile = std::map<std::string, PositionSet, std::less<>>;

  PositionSet ReadVector(const DeleteFile& vector) const;
  ByFile ReadPositions(const std::string& location) const;

  const Services& services_;
  std::map<std::string, ByFile> position_files_;
};

}  // namespace lochan::commands
