// The footers of Parquet files.
#include "bytes_reader.h"
#include "datafile/summary.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size, [](std::string_view bytes) {
    fuzz::BytesReader file(bytes);
    try {
      datafile::ReadParquetFacts(file, std::ssize(bytes));
      datafile::SummarizeParquet(file, std::ssize(bytes));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): these may throw any, and their caller
                                       // names the file.
    }
  });
}
