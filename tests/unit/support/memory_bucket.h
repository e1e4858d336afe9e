// A bucket in memory, over a network that a test can make fail. Thread-safe.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "base/clock.h"
#include "storage/bucket.h"

namespace lochan::testing {

// What all the clients of one bucket share.
struct BucketContents {
  struct Object {
    std::string bytes;
    std::string write_id;
    std::int64_t modified_ms = 0;
  };

  std::recursive_mutex mutex;
  std::map<std::string, Object> objects;
  int open_uploads = 0;
  bool honours_conditions = true;
};

class Network {
 public:
  enum class Call : std::uint8_t { kRead, kStat, kList, kPart, kPut, kDelete };

  virtual ~Network() = default;

  // Runs `effect` now, later or never. Throws unless it ran it now.
  virtual void Carry(Call /*call*/, const std::string& /*key*/, const std::function<void()>& effect) {
    effect();
  }
  // How much of a download of this size arrives.
  virtual std::size_t Arriving(std::size_t size) { return size; }
  // Told of each object as it appears.
  virtual std::function<void()> OnLanding(const std::string& /*key*/) { return nullptr; }
};

class MemoryBucket final : public Bucket {
 public:
  using Call = Network::Call;

  MemoryBucket(BucketContents& contents, Network& network, Clock& clock, bool is_clone = false)
      : contents_(contents), network_(network), clock_(clock), is_clone_(is_clone) {}

  Piece Read(const std::string& key, const ByteRange& range, const std::string& version) override {
    Piece piece = Ask(Call::kRead, key, [&] {
      const BucketContents::Object& object = Find(key);
      if (!version.empty() && version != object.write_id) throw RefusalOf(412, "");
      if (!range.IsWholeObject() && range.offset >= std::ssize(object.bytes)) throw RefusalOf(416, "");
      return Piece{object.bytes.substr(range.offset, range.length.value_or(std::ssize(object.bytes))),
                   object.write_id};
    });
    const std::size_t arriving = network_.Arriving(piece.bytes.size());
    piece.is_cut = arriving < piece.bytes.size();
    piece.bytes.resize(arriving);
    return piece;
  }

  ObjectInfo Stat(const std::string& key) override {
    return Ask(Call::kStat, key, [&] {
      return ObjectInfo{key, std::ssize(Find(key).bytes), Find(key).modified_ms, Find(key).write_id};
    });
  }

  // Pages are short.
  Page List(const PageRequest& request) override {
    return Ask(Call::kList, request.prefix, [&] {
      Page page;
      auto next = contents_.objects.lower_bound(std::max({request.prefix, request.after, request.token}));
      for (int seen = 0; next != contents_.objects.end() && next->first.starts_with(request.prefix); ++seen) {
        const auto& [key, object] = *next;
        if (seen == kPageSize) {
          page.next_token = key;
          break;
        }
        const std::size_t slash = key.find('/', request.prefix.size());
        if (slash == std::string::npos || request.depth == ListDepth::kDescendants) {
          page.objects.push_back({key, std::ssize(object.bytes), object.modified_ms, object.write_id});
          ++next;
        } else {
          page.folders.push_back(key.substr(0, slash + 1));
          next = contents_.objects.lower_bound(key.substr(0, slash) + static_cast<char>('/' + 1));
        }
      }
      return page;
    });
  }

  std::unique_ptr<Upload> NewUpload(const std::string& key, PutMode mode,
                                    const std::string& write_id) override {
    return std::make_unique<MemoryUpload>(*this, key, mode, write_id);
  }

  void Delete(std::span<const std::string> keys) override {
    network_.Carry(Call::kDelete, keys.front(),
                   [&contents = contents_, gone = std::vector(keys.begin(), keys.end())] {
                     const std::scoped_lock lock(contents.mutex);
                     for (const std::string& key : gone) contents.objects.erase(key);
                   });
  }

  std::size_t MaxDeletes() const override { return 100; }
  std::size_t Concurrency() const override { return 1; }
  bool IsClone() const override { return is_clone_; }

 private:
  static constexpr int kPageSize = 16;

  class MemoryUpload final : public Upload {
   public:
    MemoryUpload(MemoryBucket& bucket, std::string key, PutMode mode, std::string write_id)
        : bucket_(bucket), key_(std::move(key)), mode_(mode), write_id_(std::move(write_id)) {}

    void AddPart(std::string_view bytes) override {
      bucket_.Ask(Call::kPart, key_, [] { return true; });
      if (parts_.empty()) CountOpen(1);
      parts_ += bytes;
    }

    PutResult Complete(std::string_view rest) override {
      const auto result = std::make_shared<PutResult>(PutResult::kAlreadyExists);
      bucket_.network_.Carry(
          Call::kPut, key_,
          [&contents = bucket_.contents_, &clock = bucket_.clock_, result, key = key_, mode = mode_,
           object = BucketContents::Object{parts_ + std::string(rest), write_id_},
           replaced = ReplacedVersion(), on_landing = bucket_.network_.OnLanding(key_)] {
            const std::scoped_lock lock(contents.mutex);
            *result = PutResult::kAlreadyExists;
            const auto old = contents.objects.find(key);
            const std::string version = old == contents.objects.end() ? "" : old->second.write_id;
            const bool is_met = mode == PutMode::kCreate ? old == contents.objects.end()
                                                         : replaced.empty() || replaced == version;
            if (!is_met && contents.honours_conditions) return;
            (contents.objects[key] = object).modified_ms = clock.NowMs();
            *result = PutResult::kWritten;
            if (on_landing) on_landing();
          });
      if (*result == PutResult::kWritten) Abort();
      return *result;
    }

    bool HasLanded() override {
      const auto& objects = bucket_.contents_.objects;
      return bucket_.Ask(Call::kStat, key_,
                         [&] { return objects.contains(key_) && objects.at(key_).write_id == write_id_; });
    }

    void Abort() override {
      if (!std::exchange(parts_, {}).empty()) CountOpen(-1);
    }

   private:
    void CountOpen(int change) const {
      const std::scoped_lock lock(bucket_.contents_.mutex);
      bucket_.contents_.open_uploads += change;
    }

    MemoryBucket& bucket_;
    const std::string key_;
    const PutMode mode_;
    const std::string write_id_;
    std::string parts_;
  };

  // For a call that changes nothing.
  template <typename Look>
  std::invoke_result_t<Look> Ask(Call call, const std::string& key, const Look& look) {
    network_.Carry(call, key, [] {});
    const std::scoped_lock lock(contents_.mutex);
    return look();
  }

  const BucketContents::Object& Find(const std::string& key) const {
    if (!contents_.objects.contains(key)) throw RefusalOf(404, "");
    return contents_.objects.at(key);
  }

  BucketContents& contents_;
  Network& network_;
  Clock& clock_;
  const bool is_clone_;
};

}  // namespace lochan::testing
