// DuckDB keeps a record of every path that it opens, even with its file cache off, and its readers point into
// those records. So they are dropped whenever nothing can be reading. Hold one of these while something can.
#pragma once

#include "duckdb/common/shared_ptr.hpp"

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

class FileUse {
 public:
  explicit FileUse(duckdb::DatabaseInstance& database);
  FileUse(const FileUse&) = delete;
  FileUse& operator=(const FileUse&) = delete;
  ~FileUse();

 private:
  struct Users;

  duckdb::shared_ptr<duckdb::DatabaseInstance> database_;
  duckdb::shared_ptr<Users> users_;
};

}  // namespace lochan::engine
