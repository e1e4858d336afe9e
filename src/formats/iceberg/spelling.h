// Numbers inside text, as properties, summaries, type names and file names hold them. Thread-safe.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "table/value.h"

namespace lochan::iceberg {

// Nullopt unless all of `text`, bar spaces around it, is a whole number that is not negative.
inline std::optional<std::int64_t> ParseCount(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const std::optional<Value> value = FromText(text, {.kind = TypeKind::kLong});
  if (!value || std::get<std::int64_t>(*value) < 0) return std::nullopt;
  return std::get<std::int64_t>(*value);
}

// The 16 of "bucket[16]".
inline std::optional<std::int32_t> NumberBetween(std::string_view before, std::string_view text,
                                                 std::string_view after) {
  if (!text.starts_with(before)) return std::nullopt;
  text.remove_prefix(before.size());
  if (!text.ends_with(after)) return std::nullopt;
  text.remove_suffix(after.size());
  const std::optional<std::int64_t> number = ParseCount(text);
  if (!number || !std::in_range<std::int32_t>(*number)) return std::nullopt;
  return static_cast<std::int32_t>(*number);
}

}  // namespace lochan::iceberg
