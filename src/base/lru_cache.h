// Keeps immutable values by name, up to a total size; those used longest ago go first. Thread-safe.
#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

namespace lochan {

template <typename T>
class LruCache {
 public:
  explicit LruCache(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  // Null if it is not there.
  std::shared_ptr<const T> Find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  // It takes the place of any with that key. The newest value stays even if it alone passes the limit.
  void Insert(const std::string& key, std::shared_ptr<const T> value, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (const auto old = index_.extract(key)) {
      bytes_ -= old.mapped()->bytes;
      entries_.erase(old.mapped());
    }
    entries_.push_front({key, std::move(value), bytes});
    index_.emplace(key, entries_.begin());
    for (bytes_ += bytes; bytes_ > max_bytes_ && entries_.size() > 1; entries_.pop_back()) {
      bytes_ -= entries_.back().bytes;
      index_.erase(entries_.back().key);
    }
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const T> value;
    std::size_t bytes = 0;
  };

  const std::size_t max_bytes_;
  std::mutex mutex_;
  std::size_t bytes_ = 0;
  std::list<Entry> entries_;  // The last used comes first.
  std::unordered_map<std::string, typename std::list<Entry>::iterator> index_;
};

}  // namespace lochan
