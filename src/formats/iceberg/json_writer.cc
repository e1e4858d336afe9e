#include "formats/iceberg/json_writer.h"

namespace lochan::iceberg {

JsonObject& JsonObject::Raw(std::string_view key, std::string_view json) {
  if (!members_.empty()) members_ += ',';
  members_.append(JsonString(key)).append(":").append(json);
  return *this;
}

JsonObject& JsonObject::Members(const RawMembers& members) {
  for (const auto& [key, json] : members) Raw(key, json);
  return *this;
}

}  // namespace lochan::iceberg
