// Hudi's storage-based lock: a lease in a file, which is replaced only if it is as it was read. For one
// thread.
#pragma once

#include <cstdint>
#include <string>

#include "formats/hudi/place.h"

namespace lochan::hudi {

inline constexpr const char* kLockFile = ".locks/table_lock.json";

class TableLock {
 public:
  // Waits for its turn, and throws kBusy if one holder keeps the lock for long. A lock that was abandoned
  // under this `name` is taken up at once. Borrows `place`.
  explicit TableLock(const Place& place, const std::string& name = "");
  TableLock(const TableLock&) = delete;
  ~TableLock();

  // Makes the lease last for any one request to come. Throws kBusy if it has been lost.
  void Extend();
  // For a holder whose last request may yet take effect: nobody else gets the lock until the lease runs out.
  void Abandon(bool is_abandoned = true) { is_abandoned_ = is_abandoned; }

 private:
  bool Take(const std::optional<std::string>& present);

  const Place& place_;
  const std::scoped_lock<std::mutex> turn_{place_.turn};
  const std::string location_ = place_.Meta(kLockFile);
  const std::string owner_;
  std::string held_;
  std::int64_t until_ms_ = 0;
  bool is_abandoned_ = false;
};

}  // namespace lochan::hudi
