// A table of any format, as the Delta table that its files make for a recipient. Plain values.
#pragma once

#include <set>
#include <string>

#include "commands/sharing/survey.h"

namespace lochan::commands {

// Delta's names for what a reader may need.
inline constexpr const char* kMappingFeature = "columnMapping";
inline constexpr const char* kVectorsFeature = "deletionVectors";
inline constexpr const char* kNoZoneFeature = "timestampNtz";
inline constexpr const char* kWideningFeature = "typeWidening";
inline constexpr const char* kVariantFeature = "variantType";

struct SharedShape {
  // Its fields have the source's ids. It has no rules, and of the properties only those that readers need.
  TableDefinition definition;
  std::set<std::string> features = {};
  bool may_widen = false;  // Whether readers that know of widening are to be told of it.
};

// Throws kUnsupported, with the way round, if the files cannot give a recipient the right rows, or would give
// away what has been deleted from a table that is shared without its history.
SharedShape ShapeOf(const Snapshot& snapshot, const Survey& survey, bool with_history);

// For files that are written anew, with just the columns of the snapshot.
SharedShape PlainShapeOf(const Snapshot& snapshot);

}  // namespace lochan::commands
