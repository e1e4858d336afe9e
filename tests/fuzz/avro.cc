// Avro data files.
#include "bytes_reader.h"
#include "datafile/decoder.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size, [](std::string_view bytes) {
    fuzz::BytesReader file(bytes);
    datafile::OpenDecoder(FileFormat::kAvro, file, std::ssize(bytes))->Summarize();
  });
}
