// Iceberg's manifest lists.
#include "formats/iceberg/manifest_list.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size,
                   [](std::string_view bytes) { iceberg::ReadManifestList(avro::ReadFile(bytes)); });
}
