// Spark 2, and later releases in their LEGACY mode, count old days in the Julian calendar. Pure.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace lochan::datafile {

// Which of a file's values were written the old way.
struct LegacyCalendar {
  bool dates = false;
  bool timestamps = false;

  // These throw kUnsupported for a value so old that engines disagree on what it means in this file.
  void CheckDate(std::int64_t day) const;
  void CheckTimestamp(std::int64_t micros) const;
};

// By the keys in the header of an Avro file, or in the footer of a Parquet file.
LegacyCalendar CalendarOf(const std::map<std::string, std::string>& metadata);

}  // namespace lochan::datafile
