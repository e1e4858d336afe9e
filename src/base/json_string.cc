#include "base/json_string.h"

#include <fmt/format.h>

#include "base/utf8.h"
#include "lochan/error.h"

namespace lochan {

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    switch (c) {
      case '"': out += "\\\""; break;
      case '\\': out += "\\\\"; break;
      case '\n': out += "\\n"; break;
      case '\r': out += "\\r"; break;
      case '\t': out += "\\t"; break;
      default:
        if (static_cast<unsigned char>(c) < 0x20) {
          out += fmt::format("\\u{:04x}", static_cast<int>(c));
        } else {
          out += c;
        }
    }
  }
  out += '"';
}

std::string JsonString(std::string_view text) {
  if (!IsUtf8(text)) {
    throw Error(ErrorCode::kBadValue, {.what = fmt::format("the text {:?} is not valid UTF-8", text)});
  }
  std::string json;
  json.reserve(text.size() + 2);
  AppendJsonString(text, json);
  return json;
}

}  // namespace lochan
