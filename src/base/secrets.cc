#include "base/secrets.h"

#include <unistd.h>

#include "base/module.h"
#include "base/text.h"
#include "lochan/error.h"

namespace lochan {

std::string RandomHex(std::size_t bytes) {
  std::string random(bytes, '\0');
  if (getentropy(random.data(), random.size()) != 0)
    throw Error(ErrorCode::kIo, {.what = "the system gives no random numbers"});
  return ToHex(random);
}

std::string Digest(std::string_view bytes) {
  static auto* const kSha256 = reinterpret_cast<Sha256*>(FindInModule("crypto", "LochanSha256"));
  std::string digest(kDigestBytes, '\0');
  kSha256(bytes, digest.data());
  return ToHex(digest);
}

}  // namespace lochan
