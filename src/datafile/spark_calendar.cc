#include "datafile/spark_calendar.h"

#include "lochan/error.h"

namespace lochan::datafile {
namespace {

constexpr std::int64_t kFirstGregorianDay = -141'427;
// Before 1900, Java's old and new classes also disagree on the offsets of time zones.
constexpr std::int64_t kFirstSureMicros = -2'208'988'800'000'000;

Error TooOld(const std::string& value) {
  return {ErrorCode::kUnsupported,
          {.what = "the file holds " + value + " in Spark's legacy Julian calendar",
           .next = "have Spark rewrite it as Parquet, with spark.sql.parquet.datetimeRebaseModeInWrite and "
                   "spark.sql.parquet.int96RebaseModeInWrite set to CORRECTED"}};
}

}  // namespace

void LegacyCalendar::CheckDate(std::int64_t day) const {
  if (dates && day < kFirstGregorianDay) throw TooOld("a date before 1582-10-15");
}

void LegacyCalendar::CheckTimestamp(std::int64_t micros) const {
  if (timestamps && micros < kFirstSureMicros) throw TooOld("a timestamp before 1900");
}

LegacyCalendar CalendarOf(const std::map<std::string, std::string>& metadata) {
  const auto found = metadata.find("org.apache.spark.version");
  const std::string version = found == metadata.end() ? "" : found->second;
  // Early releases leave only their schema.
  const bool is_spark_2 = version.empty() ? metadata.contains("org.apache.spark.sql.parquet.row.metadata")
                                          : version.starts_with("2.");
  if (is_spark_2 || metadata.contains("org.apache.spark.legacyDateTime"))
    return {.dates = true, .timestamps = true};
  return {.timestamps = version.starts_with("3.0.") || metadata.contains("org.apache.spark.legacyINT96")};
}

}  // namespace lochan::datafile
