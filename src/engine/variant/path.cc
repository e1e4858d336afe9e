#include "engine/variant/path.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <memory>

namespace lochan::engine::variant {

Path::Path(std::string_view text) : text_(text) {
  const auto require = [&](bool condition) {
    if (condition) return;
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("'{}' is not a path into a VARIANT", text_),
                                      .next = "write it like $.device.tags[0] or $['a b']"});
  };
  const auto take_until = [&](std::size_t opening, std::string_view closing) {
    const std::size_t end = text.find(closing, opening);
    require(end != std::string_view::npos);
    const std::string_view inside = text.substr(opening, end - opening);
    text.remove_prefix(end + closing.size());
    return inside;
  };
  require(text.starts_with('$'));
  text.remove_prefix(1);
  while (!text.empty()) {
    if (text.starts_with('.')) {
      const std::size_t end = std::min(text.find_first_of(".[", 1), text.size());
      require(end > 1);
      steps_.emplace_back(std::string(text.substr(1, end - 1)));
      text.remove_prefix(end);
    } else if (text.starts_with("['") || text.starts_with("[\"")) {
      steps_.emplace_back(std::string(take_until(2, std::string{text[1], ']'})));
    } else {
      require(text.starts_with('['));
      const std::string_view digits = take_until(1, "]");
      std::size_t index = 0;
      const char* end = std::to_address(digits.end());
      const auto [stop, failure] = std::from_chars(std::to_address(digits.begin()), end, index);
      require(failure == std::errc{} && stop == end);
      steps_.emplace_back(index);
    }
  }
}

std::optional<View> Path::Follow(const View& value) const {
  std::optional<View> part = value;
  for (const auto& step : steps_) {
    const auto* name = std::get_if<std::string>(&step);
    part = name != nullptr ? part->Field(*name) : part->Element(std::get<std::size_t>(step));
    if (!part) break;
  }
  return part;
}

}  // namespace lochan::engine::variant
