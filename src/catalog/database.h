// The database that holds the catalog, which many processes share: a SQLite file or a PostgreSQL server.
// It is thread-safe, since its transactions take turns; a transaction belongs to one thread.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catalog/sql_catalog.h"
#include "catalog/sql_connection.h"
#include "lochan/error.h"

namespace lochan {

class Database {
 public:
  // Does no I/O.
  explicit Database(const SqlCatalogOptions& options);

  // For messages. It holds no password.
  const std::string& Label() const { return options_.label; }
  // The file and the journals that SQLite may keep beside it. None for a server.
  std::vector<std::string> Files() const;
  // The folder of that file. Empty for a server.
  std::string Home() const;
  // Throws kReadOnly.
  void RequireWritable() const;
  bool IsFile() const { return options_.address.starts_with('/'); }

 private:
  friend class SqlTransaction;

  const ConnectionOptions options_;
  std::mutex mutex_;
  std::unique_ptr<SqlConnection> connection_;
  // Seen outside any change, so there for good.
  std::set<std::pair<std::string, std::string>> known_columns_;
};

// Sees one state of the database. One that writes shuts out all others, in every process, so keep it short.
// Rolls back unless it is committed.
class SqlTransaction {
 public:
  // Throws kReadOnly, or kBusy if a lock could not be had in time.
  SqlTransaction(Database& database, Access access);
  SqlTransaction(const SqlTransaction&) = delete;
  SqlTransaction& operator=(const SqlTransaction&) = delete;
  ~SqlTransaction();

  // False also if the table, or the whole file, is absent. Ask before querying.
  bool HasColumn(std::string_view table, std::string_view column);
  std::vector<SqlRow> Query(std::string_view sql, SqlArguments arguments = {});
  // As SqlConnection::Visit.
  void Visit(std::string_view sql, SqlArguments arguments, const std::function<void(SqlRow&)>& visit);
  // Returns how many rows changed.
  std::int64_t Execute(std::string_view sql, SqlArguments arguments = {});
  // Durable once it returns. Throws only kCommitUnknown, since the changes may have landed all the same.
  void Commit();

 private:
  Database& database_;
  std::scoped_lock<std::mutex> turn_;
  const Access access_;
  bool is_open_ = false;
};

}  // namespace lochan
