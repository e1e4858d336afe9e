// A SQLite file that many processes share. All that is particular to SQLite is here.
// A database is thread-safe, since its transactions take turns; a transaction belongs to one thread.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "catalog/sql_catalog.h"

struct sqlite3;

namespace lochan {

enum class Access : std::uint8_t { kRead, kWrite };

// Every column as text, and NULL as empty text.
using SqlRow = std::vector<std::string>;
// For the `?` of a statement, in order.
using SqlArguments = std::initializer_list<std::string_view>;

class SqliteDatabase {
 public:
  // Touches no file.
  explicit SqliteDatabase(const SqlCatalogOptions& options);

  const std::string& Path() const { return path_; }
  // The file and the journals that SQLite may keep beside it.
  std::vector<std::string> Files() const;
  // Throws kReadOnly.
  void RequireWritable() const;

 private:
  friend class SqliteTransaction;

  struct Close {
    void operator()(sqlite3* connection) const;
  };

  // Returns false, for a reader, if there is no file yet.
  bool Connect(Access access);
  std::vector<SqlRow> Run(std::string_view sql, SqlArguments arguments = {});
  Error LastError() const;

  const std::string path_;
  const bool read_only_;
  const int busy_timeout_ms_;
  std::mutex mutex_;
  std::unique_ptr<sqlite3, Close> connection_;
};

// Sees one state of the database. One that writes shuts out all others, in every process, so keep it short.
// Rolls back unless it is committed.
class SqliteTransaction {
 public:
  // Throws kReadOnly, or kBusy if a lock could not be had in time.
  SqliteTransaction(SqliteDatabase& database, Access access);
  SqliteTransaction(const SqliteTransaction&) = delete;
  SqliteTransaction& operator=(const SqliteTransaction&) = delete;
  ~SqliteTransaction();

  // False also if the table, or the whole file, is absent. Ask before querying.
  bool HasColumn(std::string_view table, std::string_view column);
  std::vector<SqlRow> Query(std::string_view sql, SqlArguments arguments = {});
  // Returns how many rows changed.
  std::int64_t Execute(std::string_view sql, SqlArguments arguments = {});
  // Durable once it returns. Throws only kCommitUnknown, since the changes may have landed all the same.
  void Commit();

 private:
  SqliteDatabase& database_;
  std::scoped_lock<std::mutex> turn_;
  bool is_open_;
};

}  // namespace lochan
