#include "formats/delta/json_writer.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "base/utf8.h"
#include "lochan/error.h"

namespace lochan::delta {

std::string JsonString(std::string_view text) {
  if (!IsUtf8(text)) {
    throw Error(ErrorCode::kBadValue,
                {.what = fmt::format("{:?} is not UTF-8, so a Delta log cannot hold it", text)});
  }
  simdjson::builder::string_builder json(text.size() + 2);
  json.escape_and_append_with_quotes(text);
  return std::string(json.view().value());
}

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
