// An object store in memory, which takes the same locations as the local one. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "lochan/error.h"
#include "storage/location.h"
#include "storage/object_store.h"

namespace lochan::testing {

class MemoryStore final : public ObjectStore {
 public:
  // Objects are stamped with the time of `clock`.
  explicit MemoryStore(Clock& clock) : clock_(clock) {}

  std::optional<std::string> Get(const std::string& location) override {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(NormalizeLocation(location));
    if (found == objects_.end()) return std::nullopt;
    return found->second.bytes;
  }

  std::optional<ObjectInfo> Stat(const std::string& location) override {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(NormalizeLocation(location));
    if (found == objects_.end()) return std::nullopt;
    return found->second.Info(location);
  }

  std::unique_ptr<ObjectReader> OpenReader(const std::string& location) override {
    return std::make_unique<Reader>(*this, location);
  }

  std::unique_ptr<ObjectWriter> OpenWriter(const std::string& location, PutMode mode) override {
    return std::make_unique<Writer>(*this, NormalizeLocation(location), mode);
  }

  bool Swap(const std::string& location, std::string_view expected, std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(NormalizeLocation(location));
    if (found == objects_.end() || found->second.bytes != expected) return false;
    found->second.bytes = bytes;
    return true;
  }

  // In falling order, to show up callers that count on a sorted listing.
  void List(const std::string& folder, ListDepth depth,
            const std::function<void(const ObjectInfo&)>& visit) override {
    const std::string prefix = JoinLocation(NormalizeLocation(folder), "");
    std::vector<ObjectInfo> found;
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& [path, object] : objects_) {
        if (!path.starts_with(prefix)) continue;
        if (depth == ListDepth::kChildren && path.find('/', prefix.size()) != std::string::npos) continue;
        found.push_back(object.Info(JoinLocation(folder, path.substr(prefix.size()))));
      }
    }
    for (; !found.empty(); found.pop_back()) visit(found.back());
  }

  void Delete(const std::string& location) override {
    const std::scoped_lock lock(mutex_);
    objects_.erase(NormalizeLocation(location));
  }

  void RemoveEmptyFolders(const std::string& /*folder*/) override {}

  // Of every object, sorted.
  std::vector<std::string> Locations() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> locations;
    locations.reserve(objects_.size());
    for (const auto& [path, object] : objects_) locations.push_back(path);
    return locations;
  }

 private:
  struct Object {
    std::string bytes;
    std::int64_t modified_ms = 0;

    ObjectInfo Info(std::string location) const {
      return {.location = std::move(location), .size_bytes = std::ssize(bytes), .modified_ms = modified_ms};
    }
  };

  class Reader final : public ObjectReader {
   public:
    Reader(MemoryStore& store, std::string location) : store_(store), location_(std::move(location)) {}

    void ReadAt(std::int64_t offset, std::span<char> buffer) override {
      const std::string bytes = store_.Read(location_);
      if (offset < 0 || offset + std::ssize(buffer) > std::ssize(bytes)) {
        throw Error(ErrorCode::kCorrupt, {.what = "the file is too short", .where = location_});
      }
      bytes.copy(buffer.data(), buffer.size(), static_cast<std::size_t>(offset));
    }

   private:
    MemoryStore& store_;
    std::string location_;
  };

  class Writer final : public ObjectWriter {
   public:
    Writer(MemoryStore& store, std::string path, PutMode mode)
        : store_(store), path_(std::move(path)), mode_(mode) {}

    void Append(std::string_view bytes) override { bytes_ += bytes; }

    PutResult Finish() override {
      const std::scoped_lock lock(store_.mutex_);
      if (mode_ == PutMode::kCreate && store_.objects_.contains(path_)) return PutResult::kAlreadyExists;
      store_.objects_[path_] = {.bytes = std::move(bytes_), .modified_ms = store_.clock_.NowMs()};
      return PutResult::kWritten;
    }

   private:
    MemoryStore& store_;
    std::string path_;
    PutMode mode_;
    std::string bytes_;
  };

  Clock& clock_;
  std::mutex mutex_;
  std::map<std::string, Object> objects_;
};

}  // namespace lochan::testing
