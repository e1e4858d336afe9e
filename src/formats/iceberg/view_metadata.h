// A view's metadata file, by the Iceberg view spec. Plain values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/iceberg/metadata.h"
#include "table/format.h"
#include "table/view.h"

namespace lochan::iceberg {

// Versions and schemas never change once they are added, so each keeps its JSON and is written back from
// that.
struct ViewMetadata {
  struct Part {
    std::int32_t id = 0;
    std::string json;
    std::int32_t schema_id = 0;  // Of a version.
  };
  struct LogEntry {
    std::int64_t timestamp_ms = 0;
    std::int32_t version_id = 0;
  };

  std::string file = {};  // Empty if it is not stored yet.
  std::string uuid;
  std::string location;
  std::vector<Part> schemas = {};
  std::vector<Part> versions = {};
  std::vector<LogEntry> log = {};
  std::int32_t current_version_id = 0;
  // The current version, in the dialect nearest to ours, with the view's properties.
  ViewDefinition current = {};
  RawMembers others = {};
  std::string next_folder = {};  // For the next file. Empty for the usual one.
};

// Throws kCorrupt or kUnsupported, naming the file.
ViewMetadata ReadView(ObjectStore& store, const std::string& file);

// Writes the file that follows `metadata`, and returns its location. It has a new version unless only the
// comment and properties differ.
std::string WriteView(ViewMetadata metadata, const ViewDefinition& view, const Services& services);

// The same for metadata whose versions and properties have been changed in place.
std::string WriteView(ViewMetadata metadata, const Services& services);

ViewDefinition ParseViewVersion(const Json& version, const std::vector<ViewMetadata::Part>& schemas);
// One above the highest, and at least `first`.
std::int32_t IdAfter(const std::vector<ViewMetadata::Part>& parts, std::int32_t first);

// The metadata files of the view that lie beside `metadata.file`, that one included.
std::vector<std::string> FilesOfView(ObjectStore& store, const ViewMetadata& metadata);

}  // namespace lochan::iceberg
