// What the catalog answers about a table: its metadata, and credentials that reach its files and no others.
// Thread-safe.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/lru_cache.h"
#include "server/rest/call.h"

namespace lochan::server {

using Metadata = std::shared_ptr<const iceberg::TableMetadata>;

// A table that the user may read as files.
struct ServedTable {
  TableName name;
  std::string folder;  // As the catalog has it. Its metadata, which writers control, has no say.
  Metadata metadata;
  bool is_writable = false;
};

class TableAnswers {
 public:
  // A LoadTableResult.
  HttpResponse Loaded(const Call& call, const ServedTable& table);
  // A CommitTableResponse.
  HttpResponse Committed(const iceberg::TableMetadata& metadata);
  // A LoadCredentialsResponse.
  HttpResponse Credentials(const Call& call, const ServedTable& table);

 private:
  struct Vended {
    std::string prefix;
    Properties config;
    std::int64_t expires_ms = 0;
  };

  std::shared_ptr<const std::string> JsonOf(const iceberg::TableMetadata& metadata);
  std::vector<Vended> Vend(const Call& call, const ServedTable& table);
  std::shared_ptr<const Lease> LeaseOf(const Call& call, const std::string& folder, bool writes);
  static std::string CredentialsJson(const std::vector<Vended>& vended);

  LruCache<std::string> texts_{std::size_t{64} << 20};
  LruCache<Lease> leases_{std::size_t{16} << 20};
};

// The Iceberg metadata by which a table is served: its own, or its mirror's. Null if it has neither, or if a
// commit has just taken that file away.
Metadata MetadataOf(const Call& call, const Subject& table);

}  // namespace lochan::server
