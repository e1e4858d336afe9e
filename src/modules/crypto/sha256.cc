#include <openssl/sha.h>

#include "base/secrets.h"

extern "C" void LochanSha256(std::string_view bytes, char* digest) {
  static_assert(lochan::kDigestBytes == SHA256_DIGEST_LENGTH);
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest));
}
