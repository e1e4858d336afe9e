#include "storage/stores.h"

#include <unistd.h>

#include <cstdlib>

#include "base/module.h"
#include "storage/location.h"
#include "storage/remote_store.h"

namespace lochan {
namespace {

// The libraries' own default is a path on the machine that built them.
std::string FindCaFile() {
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const char* path = std::getenv(variable); path != nullptr && *path != '\0') return path;
  }
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

void* FindOpener(Service service) {
  switch (service) {
    case Service::kS3: return FindInModule("s3", "LochanOpenS3");
    case Service::kAzure: return FindInModule("azure", "LochanOpenAzure");
    case Service::kGcs: return FindInModule("web", "LochanOpenGcs");
    case Service::kHdfs: break;
  }
  return FindInModule("web", "LochanOpenHdfs");
}

std::unique_ptr<Bucket> Open(const BucketOptions& options) {
  try {
    return std::unique_ptr<Bucket>(
        reinterpret_cast<OpenBucket*>(FindOpener(options.address.service))(options));
  } catch (const Error& error) {
    throw error.At(options.address.Root());
  }
}

}  // namespace

void Stores::UseCredentials(const std::function<std::vector<Credential>()>& load) {
  std::vector<Credential> credentials;
  std::exception_ptr failure;
  try {
    credentials = load();
  } catch (const Error&) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  credentials_ = std::move(credentials);
  credentials_failure_ = failure;
}

void Stores::DeleteAll(std::span<const std::string> locations) {
  std::map<ObjectStore*, std::vector<std::string>> by_store;
  for (const std::string& location : locations) by_store[&At(location)].push_back(location);
  for (const auto& [store, own] : by_store) store->DeleteAll(own);
}

bool Stores::HaveOneCredential(const std::string& location, const std::string& other) {
  if (!IsRemote(location) || !IsRemote(other)) return IsRemote(location) == IsRemote(other);
  const std::scoped_lock lock(mutex_);
  return FindCredential(credentials_, location) == FindCredential(credentials_, other);
}

ObjectStore& Stores::At(const std::string& location) {
  std::optional<Address> address = ParseAddress(location);
  if (!address) return *local_;
  const std::scoped_lock lock(mutex_);
  if (credentials_failure_) std::rethrow_exception(credentials_failure_);
  BucketOptions options{.address = *std::move(address)};
  if (const Credential* credential = FindCredential(credentials_, location))
    options.settings = credential->Settings();
  std::unique_ptr<ObjectStore>& store = remote_[{CanonicalRoot(options.address), options.settings}];
  if (!store) {
    options.ca_file = FindCaFile();
    store = MakeRemoteStore(Open(options), clock_, ids_);
  }
  return *store;
}

}  // namespace lochan
