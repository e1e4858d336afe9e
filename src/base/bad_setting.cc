#include "base/bad_setting.h"

#include <fmt/format.h>

namespace lochan {

Error BadSetting(std::string_view name, std::string_view value, std::string_view wanted) {
  return {
      ErrorCode::kInvalid,
      {.what = fmt::format("{} cannot be '{}'", name, value), .next = fmt::format("set it to {}", wanted)}};
}

Error BadProperty(std::string_view key, std::string_view value, std::string_view wanted) {
  return BadSetting(fmt::format("table property {}", key), value, wanted);
}

}  // namespace lochan
