// The files of a share, under names that last while their signed URLs come and go. A URL is a secret, so no
// error holds one, and a request for one carries no token. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/lru_cache.h"
#include "storage/stores.h"

namespace lochan::share {

// Gets new URLs for all the files of one answer.
struct Renewal {
  std::function<void(const std::shared_ptr<Renewal>&)> ask;
  std::mutex mutex = {};
};

struct SignedUrl {
  std::string url;
  std::int64_t size_bytes = 0;
  std::shared_ptr<Renewal> renewal;
};

class SignedFiles {
 public:
  // Only a server that is itself reached without TLS may name files that are.
  SignedFiles(Stores& stores, bool allows_plaintext);

  const std::string& Root() const { return root_; }
  // `location` lies under the root. Throws kIo unless the URL is a web address that is allowed.
  void Put(const std::string& location, SignedUrl file);

 private:
  const bool allows_plaintext_;
  const std::shared_ptr<LruCache<SignedUrl>> urls_;
  const std::string root_;
};

}  // namespace lochan::share
