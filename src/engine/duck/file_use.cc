#include "engine/duck/file_use.h"

#include <mutex>
#include <string>

#include "duckdb/main/database.hpp"
#include "duckdb/storage/external_file_cache.hpp"
#include "duckdb/storage/object_cache.hpp"

namespace lochan::engine {

struct FileUse::Users final : duckdb::ObjectCacheEntry {
  static std::string ObjectType() { return "lochan_file_users"; }
  std::string GetObjectType() override { return ObjectType(); }
  duckdb::optional_idx GetEstimatedCacheMemory() const override { return {}; }  // It is never evicted.

  std::mutex mutex;
  int count = 0;
};

FileUse::FileUse(duckdb::DatabaseInstance& database)
    : database_(database.shared_from_this()),
      users_(database.GetObjectCache().GetOrCreate<Users>(Users::ObjectType())) {
  const std::scoped_lock lock(users_->mutex);
  ++users_->count;
}

FileUse::~FileUse() {
  const std::scoped_lock lock(users_->mutex);
  if (--users_->count == 0) duckdb::ExternalFileCache::Get(*database_).SetEnabled(false);
}

}  // namespace lochan::engine
