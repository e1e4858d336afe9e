// What table metadata says of a snapshot's statistics files. Plain values.
//
// An entry never changes once it is added, so it keeps its JSON and is written back from that.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lochan::iceberg {

class Json;

struct BlobMetadata {
  std::string type;
  std::int64_t snapshot_id = 0;
  std::int64_t sequence_number = 0;
  std::vector<std::int32_t> fields = {};
  std::map<std::string, std::string> properties = {};
};

// A Puffin file. An entry of `partition-statistics` has only the snapshot, the path and the size.
struct StatisticsFile {
  std::int64_t snapshot_id = 0;
  std::string path;
  std::int64_t size_bytes = 0;
  std::int64_t footer_bytes = 0;
  std::vector<BlobMetadata> blobs = {};
  std::string json = {};  // Empty in a new one.
};

StatisticsFile ParseStatisticsFile(const Json& json);
std::string StatisticsFileJson(const StatisticsFile& file);

}  // namespace lochan::iceberg
