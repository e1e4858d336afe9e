// The footers of Puffin files.
#include "codec/puffin.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size, [](std::string_view bytes) {
    puffin::EditBlobProperty(std::string(bytes), "referenced-data-file",
                             [](const std::string& path) { return "/new" + path; });
  });
}
