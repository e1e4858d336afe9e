#include "base/stream_digest.h"

#include "base/module.h"
#include "base/secrets.h"
#include "base/text.h"

namespace lochan {

std::string StreamDigest(const ByteSource& read) {
  static auto* const kSha256 = reinterpret_cast<StreamSha256*>(FindInModule("crypto", "LochanStreamSha256"));
  std::string digest(kDigestBytes, '\0');
  kSha256(read, digest.data());
  return ToHex(digest);
}

}  // namespace lochan
