// All that DuckDB's functions need in order to run outside a query, on the caller's thread.
#pragma once

#include <string>

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/main/connection.hpp"
#include "duckdb/parallel/thread_context.hpp"
#include "engine/duck/file_use.h"

namespace lochan::engine {

class OwnConnection {
 public:
  explicit OwnConnection(duckdb::DatabaseInstance& database) : file_use_(database), connection_(database) {
    connection_.BeginTransaction();
  }

  duckdb::ClientContext& Client() const { return execution_.client; }
  duckdb::ExecutionContext& Execution() { return execution_; }

  template <typename Entry>
  Entry& Function(const std::string& name) const {
    return duckdb::Catalog::GetSystemCatalog(Client()).GetEntry<Entry>(Client(), DEFAULT_SCHEMA, name);
  }

 private:
  FileUse file_use_;
  duckdb::Connection connection_;
  duckdb::ThreadContext thread_{*connection_.context};
  duckdb::ExecutionContext execution_{*connection_.context, thread_, nullptr};
};

}  // namespace lochan::engine
