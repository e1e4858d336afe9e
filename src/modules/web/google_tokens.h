// Access tokens for Google Cloud Storage, from Google's usual chain, renewed before they expire. Thread-safe.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "http.h"

namespace lochan::web {

class GoogleTokens {
 public:
  // With `may_be_anonymous`, a machine with no key file does not ask the metadata server.
  GoogleTokens(const BucketOptions& options, Http& http, bool may_be_anonymous);

  // Empty for an anonymous caller.
  std::string Current();
  // After the store has refused one. Returns whether Current may now give another.
  bool Discard(const std::string& token);

 private:
  Response AskForToken();

  Http& http_;
  nlohmann::json key_;  // Null if there is none.
  std::string metadata_host_;
  bool is_fixed_ = false;
  std::mutex mutex_;
  std::string token_;
  std::chrono::steady_clock::time_point renew_at_;
};

}  // namespace lochan::web
