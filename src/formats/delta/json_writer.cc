#include "formats/delta/json_writer.h"

namespace lochan::delta {

std::string JsonList(const std::vector<std::string>& values) {
  std::string json = "[";
  for (const std::string& value : values) {
    if (json.size() > 1) json += ',';
    json += JsonString(value);
  }
  return json + ']';
}

void JsonWriter::Map(std::string_view name, const TextMap& entries) {
  Begin(name);
  for (const auto& [key, value] : entries) Raw(key, value ? JsonString(*value) : "null");
  End();
}

void JsonWriter::Raw(std::string_view name, std::string_view json) {
  if (text_.back() != '{') text_ += ',';
  text_ += JsonString(name);
  text_ += ':';
  text_ += json;
}

}  // namespace lochan::delta
