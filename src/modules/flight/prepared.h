// The prepared statements of all users. Each is its text, and the values that were last bound. Thread-safe.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "bridge.h"

namespace lochan::flight {

struct Prepared {
  std::string script;
  Values values = Values(1);
  std::uint64_t last_use = 0;
};

// Methods throw kNotFound unless the handle is the user's own.
class PreparedStatements {
 public:
  // Clients may never close theirs, so past the limit a user's least recent one goes.
  void Add(const std::string& user, const std::string& handle, std::string script) {
    const std::scoped_lock lock(mutex_);
    auto& own = by_user_[user];
    if (own.size() >= kMaxForUser)
      own.erase(std::ranges::min_element(own, {}, [](const auto& entry) { return entry.second.last_use; }));
    own[handle] = {.script = std::move(script), .last_use = ++uses_};
  }

  Prepared Get(const std::string& user, const std::string& handle) {
    const std::scoped_lock lock(mutex_);
    return Require(user, handle);
  }

  void Bind(const std::string& user, const std::string& handle, Values values) {
    const std::scoped_lock lock(mutex_);
    Require(user, handle).values = std::move(values);
  }

  void Close(const std::string& user, const std::string& handle) {
    const std::scoped_lock lock(mutex_);
    by_user_[user].erase(handle);
  }

 private:
  static constexpr std::size_t kMaxForUser = 1000;

  Prepared& Require(const std::string& user, const std::string& handle) {
    const auto found = by_user_[user].find(handle);
    if (found == by_user_[user].end())
      throw Error(ErrorCode::kNotFound,
                  {.what = "there is no such prepared statement", .next = "prepare it again"});
    found->second.last_use = ++uses_;
    return found->second;
  }

  std::mutex mutex_;
  std::uint64_t uses_ = 0;
  std::map<std::string, std::map<std::string, Prepared>> by_user_;
};

}  // namespace lochan::flight
