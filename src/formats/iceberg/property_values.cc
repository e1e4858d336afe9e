#include "formats/iceberg/property_values.h"

#include <fmt/format.h>

#include "base/bad_setting.h"
#include "base/text.h"
#include "formats/iceberg/spelling.h"
#include "storage/location.h"

namespace lochan::iceberg {

Error BadValue(std::string_view key, std::string_view value, std::string_view expected) {
  return BadSetting(fmt::format("the table property '{}'", key), value, expected);
}

bool ParseFlag(std::string_view key, std::string_view value) {
  if (EqualsIgnoreCase(value, "true")) return true;
  if (EqualsIgnoreCase(value, "false")) return false;
  throw BadValue(key, value, "true or false");
}

std::int64_t ParseAtLeast(std::int64_t least, std::string_view key, std::string_view value) {
  if (const std::int64_t number = ParseCount(value).value_or(-1); number >= least) return number;
  throw BadValue(key, value, fmt::format("a whole number, {} or more", least));
}

std::int64_t ParseNumber(std::string_view key, std::string_view value) { return ParseAtLeast(0, key, value); }

std::string ParseFolder(std::string_view key, std::string_view value) {
  // A relative path would name another place in each process.
  if (!value.starts_with('/') && value.find(":/") == std::string_view::npos) {
    throw BadValue(key, value, "an absolute path");
  }
  return NormalizeLocation(value);
}

bool FlagOf(const Properties& properties, const std::string& key, bool usual) {
  return PropertyAs(ParseFlag, properties, key).value_or(usual);
}

std::int64_t CountOf(const Properties& properties, const std::string& key, std::int64_t usual) {
  return PropertyAs(ParseNumber, properties, key).value_or(usual);
}

}  // namespace lochan::iceberg
