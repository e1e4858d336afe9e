// The URLs of one answer. A store signs them if it can. Otherwise we do, and serve the files ourselves, for
// as long as the recipient's token and grant last. For one thread.
#pragma once

#include <cstdint>
#include <string>

#include "server/sharing/share_call.h"
#include "server/sharing/wire.h"

namespace lochan::server {

class FileLinks {
 public:
  // None lasts beyond `latest_ms`.
  FileLinks(const ShareCall& call, const GrantedTable& table, std::int64_t latest_ms = INT64_MAX);

  std::int64_t ExpiresMs() const { return expires_ms_; }
  FileLink Of(const std::string& location) const;

 private:
  const std::string endpoint_;
  const std::string key_;
  const std::string folder_;
  const std::string uuid_;
  std::int64_t expires_ms_ = 0;
  Sealed fields_;
  Presigner presigner_;
};

}  // namespace lochan::server
