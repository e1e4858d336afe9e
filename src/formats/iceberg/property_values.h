// The kinds of value that table properties take. Thread-safe.
//
// The parsers throw kInvalid, naming the property, for a value that makes no sense.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/iceberg/properties.h"
#include "lochan/error.h"

namespace lochan::iceberg {

Error BadValue(std::string_view key, std::string_view value, std::string_view expected);

bool ParseFlag(std::string_view key, std::string_view value);
std::int64_t ParseAtLeast(std::int64_t least, std::string_view key, std::string_view value);
std::int64_t ParseNumber(std::string_view key, std::string_view value);  // 0 or more.
std::string ParseFolder(std::string_view key, std::string_view value);

// Nullopt if the property is not set.
template <typename Parsed>
std::optional<Parsed> PropertyAs(Parsed (&parse)(std::string_view key, std::string_view value),
                                 const Properties& properties, const std::string& key) {
  const std::string_view value = ValueOf(properties, key);
  if (value.empty()) return std::nullopt;
  return parse(key, value);
}

bool FlagOf(const Properties& properties, const std::string& key, bool usual);
// A whole number that is not negative.
std::int64_t CountOf(const Properties& properties, const std::string& key, std::int64_t usual);

}  // namespace lochan::iceberg
