// Every store as one: each call goes to the disk or the bucket that its location names. Thread-safe.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/ids.h"
#include "storage/credential.h"
#include "storage/lease.h"
#include "storage/local_store.h"
#include "storage/presigning.h"

namespace lochan {

// The certificates of the authorities that the user trusts. Empty if none are found.
std::string FindCaFile();

class Stores final : public ObjectStore {
 public:
  explicit Stores(Clock& clock) : clock_(clock) {}

  // Calls `load` now. What it throws waits for the first call that needs credentials.
  void UseCredentials(const std::function<std::vector<Credential>()>& load);

  std::optional<std::string> Get(const std::string& location) override { return At(location).Get(location); }
  std::optional<ObjectInfo> Stat(const std::string& location) override { return At(location).Stat(location); }
  std::unique_ptr<ObjectReader> OpenReader(const std::string& location) override {
    return At(location).OpenReader(location);
  }
  std::unique_ptr<ObjectReader> OpenReaderOfSize(const std::string& location,
                                                 std::int64_t size_bytes) override {
    return At(location).OpenReaderOfSize(location, size_bytes);
  }
  std::unique_ptr<ObjectWriter> OpenWriter(const std::string& location, PutMode mode) override {
    return At(location).OpenWriter(location, mode);
  }
  bool Swap(const std::string& location, std::string_view expected, std::string_view bytes) override {
    return At(location).Swap(location, expected, bytes);
  }
  void List(const std::string& folder, ListDepth depth,
            const std::function<void(const ObjectInfo&)>& visit) override {
    At(folder).List(folder, depth, visit);
  }
  void ListAll(const std::string& folder, const std::function<void(const ObjectInfo&)>& visit) override {
    At(folder).ListAll(folder, visit);
  }
  void ListFrom(const std::string& folder, std::string_view first_name,
                const std::function<void(const ObjectInfo&)>& visit) override {
    At(folder).ListFrom(folder, first_name, visit);
  }
  void ListStartingWith(const std::string& folder, std::string_view start,
                        const std::function<void(const ObjectInfo&)>& visit) override {
    At(folder).ListStartingWith(folder, start, visit);
  }
  void ListNamed(const std::string& folder, const std::function<bool(std::string_view)>& is_wanted,
                 const std::function<void(const ObjectInfo&)>& visit) override {
    At(folder).ListNamed(folder, is_wanted, visit);
  }
  void ListFolders(const std::string& folder, const std::function<void(const std::string&)>& visit) override {
    At(folder).ListFolders(folder, visit);
  }
  void Delete(const std::string& location) override { At(location).Delete(location); }
  void DeleteAll(std::span<const std::string> locations) override;
  void RemoveEmptyFolders(const std::string& folder) override { At(folder).RemoveEmptyFolders(folder); }
  void Backdate(const std::string& location, std::int64_t modified_ms) override {
    At(location).Backdate(location, modified_ms);
  }
  std::size_t Concurrency(const std::string& location) override { return At(location).Concurrency(location); }
  bool HaveOneCredential(const std::string& location, const std::string& other) override;

  // Nullopt if the store that holds the folder gives none.
  std::optional<Lease> LeaseFolder(const std::string& folder, const LeaseTerms& terms);
  // For the objects in the folder. Empty if the store that holds it signs no URLs.
  Presigner PresignerFor(const std::string& folder, std::int64_t life_s);

  // Returns the root under which the bucket's objects can be read from now on.
  std::string Lend(std::unique_ptr<Bucket> bucket);

  // Reaches the folder by a lease that another has granted, unless it has a fresh one. Once that is half
  // spent, `renew` is asked for the next. It may not use the stores.
  using Renew = std::function<std::optional<Lease>()>;
  void Borrow(const std::string& folder, const Lease& lease, Renew renew);
  bool HasFreshLease(const std::string& folder);

 private:
  struct Borrowed {
    std::map<std::string, std::string> settings;
    std::int64_t renewal_ms = 0;
    Renew renew;
  };

  // Nullopt unless it is in S3 or Azure.
  std::optional<BucketOptions> OptionsToSign(const std::string& folder);
  // These are called with the mutex held.
  std::int64_t RenewalOf(const Lease& lease) const;
  void UseLease(const std::string& location, BucketOptions& options);
  BucketOptions OptionsFor(Address address, const std::string& location) const;
  ObjectStore& At(const std::string& location);

  Clock& clock_;
  IdSource ids_;
  const std::unique_ptr<ObjectStore> local_ = MakeLocalStore();
  std::mutex mutex_;
  std::vector<Credential> credentials_;
  std::exception_ptr credentials_failure_;
  std::map<std::string, Borrowed, std::less<>> borrowed_;  // By canonical folder.
  // By root and settings. None is ever closed, since readers and writers borrow them.
  std::map<std::pair<std::string, std::map<std::string, std::string>>, std::unique_ptr<ObjectStore>> remote_;
};

}  // namespace lochan
