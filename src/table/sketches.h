// Stored counts of distinct values, which only some formats have. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "codec/theta_sketch.h"
#include "table/change.h"

namespace lochan {

using Sketches = std::map<FieldId, ThetaSketch>;

struct StoredSketches {
  std::string location;  // The caller's to delete, if `edit` does not land.
  std::shared_ptr<const MetadataEdit> edit;
};

// A Table that can keep sketches, from which Snapshot::DistinctCount answers.
class KeepsSketches {
 public:
  virtual ~KeepsSketches() = default;

  // Writes a file, and gives the edit that puts it in the place of any earlier one of `snapshot`, which must
  // have a version.
  virtual StoredSketches StoreSketches(const Snapshot& snapshot, const Sketches& sketches) = 0;
};

}  // namespace lochan
