// Iceberg's table metadata, and writing it again.
#include "formats/iceberg/metadata.h"
#include "formats/iceberg/metadata_codecs.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size, [](std::string_view bytes) {
    iceberg::MetadataJson(iceberg::ParseMetadata(iceberg::UnpackMetadata(std::string(bytes))));
  });
}
