// Where deletion vectors lie and how they are stored, by "Deletion Vectors" in the protocol.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/delta/actions.h"
#include "table/data_file.h"
#include "table/format.h"

namespace lochan::delta {

// These throw kCorrupt for a descriptor that makes no sense.
// Nullopt for a vector that the log itself holds.
std::optional<std::string> VectorLocation(const std::string& table, const DeletionVector& vector);
// What a scan must leave out of `file`: nothing, or its vector.
std::vector<std::shared_ptr<const DeleteFile>> DeletesOf(const std::string& table, const LogicalFile& file);

// Packs the vectors of one commit into few files. Not thread-safe.
class VectorWriter {
 public:
  VectorWriter(std::string table, const Services& services) : table_(std::move(table)), services_(services) {}

  DeletionVector Add(const PositionSet& positions);
  // Stores them, and gives the files' locations.
  std::vector<std::string> Finish();

 private:
  std::string table_;
  Services services_;
  DeletionVector next_;  // Where the next one would go.
  std::unique_ptr<ObjectWriter> file_;
  std::vector<std::string> locations_;
};

}  // namespace lochan::delta
