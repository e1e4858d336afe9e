// Builds JSON text. Parts that were read from a file are spliced in as they came, so nothing in them is lost.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json_string.h"

namespace lochan::iceberg {

// Members of an object: each a key, and its value as JSON.
using RawMembers = std::vector<std::pair<std::string, std::string>>;

// Throws kBadValue for text that is not UTF-8.
class JsonObject {
 public:
  JsonObject& Text(std::string_view key, std::string_view text) { return Raw(key, JsonString(text)); }
  JsonObject& Number(std::string_view key, std::int64_t number) { return Raw(key, std::to_string(number)); }
  JsonObject& Boolean(std::string_view key, bool value) { return Raw(key, value ? "true" : "false"); }
  JsonObject& Raw(std::string_view key, std::string_view json);
  JsonObject& Members(const RawMembers& members);

  std::string Finish() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

// The array of what `to_json` makes of each item.
template <typename Items, typename ToJson>
std::string JsonArray(const Items& items, const ToJson& to_json) {
  std::string json = "[";
  for (const auto& item : items) {
    if (json.size() > 1) json += ',';
    json += to_json(item);
  }
  json += ']';
  return json;
}

}  // namespace lochan::iceberg
