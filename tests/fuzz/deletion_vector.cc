// Deletion vectors. A checksum would stop nearly every input, so each also gets a sound one.
#include "codec/deletion_vector.h"
#include "codec/z85.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size, [](std::string_view bytes) {
    FromZ85(bytes);
    const PositionSet positions = DecodeDeletionVector(FrameDeletionVector(std::string(bytes)));
    if (DecodeDeletionVector(EncodeDeletionVector(positions)).Count() != positions.Count()) std::abort();
    DecodeDeletionVector(bytes);
  });
}
