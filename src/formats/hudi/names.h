// How Hudi spells times, and names the files of a file group. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lochan::hudi {

// A time is yyyyMMddHHmmssSSS, in UTC or else in the machine's zone. Old tables have no milliseconds. Times
// are compared as text.
std::string TimeText(std::int64_t time_ms, bool is_utc);
// Nullopt for one that only keeps a place, such as 00000000000000001.
std::optional<std::int64_t> TimeMs(std::string_view time, bool is_utc);
bool IsTime(std::string_view text);

// ID_TOKEN_TIME.parquet, or .ID_TIME.log.VERSION_TOKEN
struct GroupFileName {
  std::string group;
  // That of the instant that wrote it. A log of table version 6 has that of its base file.
  std::string time;
  std::string token = {};
  std::string extension = "parquet";
  std::int64_t log_version = 0;

  bool IsLog() const { return extension == "log"; }
  std::string Text() const;
};

// Nullopt for any other file.
std::optional<GroupFileName> ParseFileName(std::string_view name);

}  // namespace lochan::hudi
