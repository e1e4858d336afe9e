#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <memory>
#include <new>

#include "base/secrets.h"
#include "base/stream_digest.h"

extern "C" void LochanSha256(std::string_view bytes, char* digest) {
  static_assert(lochan::kDigestBytes == SHA256_DIGEST_LENGTH);
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest));
}

extern "C" void LochanStreamSha256(const lochan::ByteSource& read, char* digest) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!state || EVP_DigestInit(state.get(), EVP_sha256()) != 1) throw std::bad_alloc();
  for (std::string_view bytes; !(bytes = read()).empty();)
    EVP_DigestUpdate(state.get(), bytes.data(), bytes.size());
  EVP_DigestFinal(state.get(), reinterpret_cast<unsigned char*>(digest), nullptr);
}

extern "C" bool LochanHmacSha256(std::string_view key, std::string_view text, char* digest) {
  return HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
              reinterpret_cast<const unsigned char*>(text.data()), text.size(),
              reinterpret_cast<unsigned char*>(digest), nullptr) != nullptr;
}
