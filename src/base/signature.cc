#include "base/signature.h"

#include <new>

#include "base/module.h"
#include "base/secrets.h"
#include "base/text.h"

namespace lochan {

std::string Signature(std::string_view key, std::string_view text) {
  static auto* const kHmac = reinterpret_cast<HmacSha256*>(FindInModule("crypto", "LochanHmacSha256"));
  std::string digest(kDigestBytes, '\0');
  if (!kHmac(key, text, digest.data())) throw std::bad_alloc();
  return ToHex(digest);
}

bool IsSignature(std::string_view given, std::string_view key, std::string_view text) {
  return Digest(given) == Digest(Signature(key, text));
}

}  // namespace lochan
