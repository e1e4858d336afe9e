#include "engine/duck/file_errors.h"

#include <fmt/format.h>

#include <atomic>
#include <stdexcept>

#include "duckdb/common/error_data.hpp"
#include "duckdb/common/multi_file/multi_file_reader.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "engine/duck/opened_file.h"
#include "engine/duck/store_file_system.h"

namespace lochan::engine {
namespace {

// The same function for every database. DuckDB's plain pointer to a scan can carry no state.
std::atomic<duckdb::table_function_t>& ParquetScan() {
  static std::atomic<duckdb::table_function_t> scan;
  return scan;
}

// The reader also runs parts of the query's WHERE clause, which may fail on a sound file.
bool MayBeTheQuerysFault(const duckdb::ErrorData& error, const duckdb::BaseFileReader& reader) {
  using enum duckdb::ExceptionType;
  return reader.filters &&
         (error.Type() == CONVERSION || error.Type() == OUT_OF_RANGE || error.Type() == INVALID_INPUT);
}

void Scan(duckdb::ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  try {
    ParquetScan().load()(context, input, output);
  } catch (const std::exception& exception) {
    const duckdb::ErrorData error(exception);
    if (QueryOffset(error)) throw;
    const duckdb::BaseFileReader& reader = *input.local_state->Cast<duckdb::MultiFileLocalState>().reader;
    const std::string location = LocationOf(reader.file.path);
    ThrowThroughDuckDb(MayBeTheQuerysFault(error, reader)
                           ? FromDuckDb(exception).At(location)
                           : FileError(exception, FileFormat::kParquet, location));
  }
}

}  // namespace

Error FileError(const std::exception& exception, FileFormat format, const std::string& location) {
  const Error error = FromDuckDb(exception);
  const bool is_ours = dynamic_cast<const Error*>(&exception) != nullptr ||
                       duckdb::ErrorData(exception).Type() == duckdb::ExceptionType::EXECUTOR;
  if (is_ours || error.Code() == ErrorCode::kLimit || error.Code() == ErrorCode::kCancelled)
    return error.At(location);
  // What follows is DuckDB's advice on options that tables do not have.
  const std::string& cause = error.Text().what;
  if (cause.find("Invalid string encoding") != std::string::npos) {
    return {ErrorCode::kUnsupported,
            {.what = "a string in the file is not UTF-8: " + cause.substr(0, cause.find("\n\n")),
             .where = location,
             .next = "leave that column out of the query, or mend it with Spark's make_valid_utf8"}};
  }
  return datafile::Damaged(format, cause.substr(0, cause.find("\n\n"))).At(location);
}

void CheckRowCount(std::int64_t found, std::int64_t recorded) {
  if (found != recorded)
    throw std::length_error(fmt::format("it has {} rows where {} were recorded", found, recorded));
}

datafile::ParquetFacts InspectParquetFile(duckdb::ClientContext& context, const DataFile& file) {
  OpenedFile input(context, ImmutableFile(file));
  const datafile::ParquetFacts facts = datafile::ReadParquetFacts(input, file.size_bytes);
  CheckRowCount(facts.row_count, file.record_count.value_or(facts.row_count));
  return facts;
}

void NameFilesInErrors(duckdb::TableFunction& scan) {
  ParquetScan() = scan.function;
  scan.function = Scan;
}

}  // namespace lochan::engine
