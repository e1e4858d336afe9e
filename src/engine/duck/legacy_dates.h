// Refuses the old dates of a file that counts them in the Julian calendar, since engines disagree on them.
// The file's other values can be read.
#pragma once

#include "datafile/spark_calendar.h"
#include "duckdb/common/multi_file/base_file_reader.hpp"

namespace lochan::engine {

// Looks into structs, lists and maps. Throws kUnsupported.
void RefuseLegacyDates(duckdb::Vector& vector, duckdb::idx_t rows, datafile::LegacyCalendar calendar);

// Makes the reader of a Parquet file do that before it filters rows. Its columns must be mapped already.
void GuardLegacyDates(duckdb::BaseFileReader& reader, datafile::LegacyCalendar calendar);

}  // namespace lochan::engine
