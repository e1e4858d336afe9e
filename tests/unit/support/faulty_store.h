// Wraps a store so that a test can watch its calls, fail them, lose their replies or let a rival in first.
// Thread-safe.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "lochan/error.h"
#include "storage/object_store.h"

namespace lochan::testing {

struct StoreCall {
  // A streamed write is one kPut, at its Finish.
  enum class Kind : std::uint8_t { kGet, kStat, kReadAt, kPut, kList, kDelete };

  Kind kind;
  std::string location;
};

enum class Fault : std::uint8_t {
  kNone,
  kFail,         // The call has no effect, and throws kIo.
  kLoseReply,    // A put takes effect, then throws kCommitUnknown. Any other call fails.
  kLoseRequest,  // A put has no effect, yet throws kCommitUnknown. Any other call fails.
};

class FaultyStore final : public ObjectStore {
 public:
  // Runs before each call, and may itself use the store or change the rule.
  using Rule = std::function<Fault(const StoreCall&)>;

  explicit FaultyStore(ObjectStore& inner) : inner_(inner) {}

  void SetRule(Rule rule) {
    const std::scoped_lock lock(mutex_);
    rule_ = std::move(rule);
  }
  void Heal() { SetRule(nullptr); }

  // Strikes once: the next call of `kind` whose location holds `part`.
  void FailNext(StoreCall::Kind kind, std::string part, Fault fault = Fault::kFail) {
    SetRule([kind, part = std::move(part), fault,
             struck = std::make_shared<std::atomic<bool>>()](const StoreCall& call) {
      const bool matches = call.kind == kind && call.location.find(part) != std::string::npos;
      return matches && !struck->exchange(true) ? fault : Fault::kNone;
    });
  }

  // How many calls there have been.
  int Calls() const { return calls_; }

  std::optional<std::string> Get(const std::string& location) override {
    Admit(StoreCall::Kind::kGet, location);
    return inner_.Get(location);
  }

  std::optional<ObjectInfo> Stat(const std::string& location) override {
    Admit(StoreCall::Kind::kStat, location);
    return inner_.Stat(location);
  }

  std::unique_ptr<ObjectReader> OpenReader(const std::string& location) override {
    return std::make_unique<Reader>(*this, location);
  }

  std::unique_ptr<ObjectWriter> OpenWriter(const std::string& location, PutMode mode) override {
    return std::make_unique<Writer>(*this, location, mode);
  }

  bool Swap(const std::string& location, std::string_view expected, std::string_view bytes) override {
    const Fault fault = Consult(StoreCall::Kind::kPut, location);
    if (fault == Fault::kNone) return inner_.Swap(location, expected, bytes);
    if (fault == Fault::kLoseReply) inner_.Swap(location, expected, bytes);
    Strike(fault == Fault::kFail ? ErrorCode::kIo : ErrorCode::kCommitUnknown, location);
  }

  void List(const std::string& folder, ListDepth depth,
            const std::function<void(const ObjectInfo&)>& visit) override {
    Admit(StoreCall::Kind::kList, folder);
    inner_.List(folder, depth, visit);
  }

  void Delete(const std::string& location) override {
    Admit(StoreCall::Kind::kDelete, location);
    inner_.Delete(location);
  }

  void RemoveEmptyFolders(const std::string& folder) override { inner_.RemoveEmptyFolders(folder); }

 private:
  class Reader final : public ObjectReader {
   public:
    Reader(FaultyStore& store, const std::string& location)
        : store_(store), location_(location), inner_(store.inner_.OpenReader(location)) {}

    void ReadAt(std::int64_t offset, std::span<char> buffer) override {
      store_.Admit(StoreCall::Kind::kReadAt, location_);
      inner_->ReadAt(offset, buffer);
    }

   private:
    FaultyStore& store_;
    std::string location_;
    std::unique_ptr<ObjectReader> inner_;
  };

  class Writer final : public ObjectWriter {
   public:
    Writer(FaultyStore& store, const std::string& location, PutMode mode)
        : store_(store), location_(location), inner_(store.inner_.OpenWriter(location, mode)) {}

    void Append(std::string_view bytes) override { inner_->Append(bytes); }

    PutResult Finish() override {
      const Fault fault = store_.Consult(StoreCall::Kind::kPut, location_);
      if (fault == Fault::kNone) return inner_->Finish();
      if (fault == Fault::kLoseReply) inner_->Finish();
      Strike(fault == Fault::kFail ? ErrorCode::kIo : ErrorCode::kCommitUnknown, location_);
    }

   private:
    FaultyStore& store_;
    std::string location_;
    std::unique_ptr<ObjectWriter> inner_;
  };

  [[noreturn]] static void Strike(ErrorCode code, const std::string& location) {
    throw Error(code, {.what = "injected fault", .where = location});
  }

  Fault Consult(StoreCall::Kind kind, const std::string& location) {
    ++calls_;
    std::unique_lock lock(mutex_);
    const Rule rule = rule_;  // A copy, since it may replace itself.
    lock.unlock();
    return rule ? rule({.kind = kind, .location = location}) : Fault::kNone;
  }

  void Admit(StoreCall::Kind kind, const std::string& location) {
    if (Consult(kind, location) != Fault::kNone) Strike(ErrorCode::kIo, location);
  }

  ObjectStore& inner_;
  std::mutex mutex_;
  Rule rule_;
  std::atomic<int> calls_ = 0;
};

}  // namespace lochan::testing
