// What the catalog needs of a database system. For one thread at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace lochan {

// A system may give more than is asked for.
enum class Access : std::uint8_t {
  kRead,   // Of one moment.
  kHold,   // As kRead, and no kWrite commits meanwhile.
  kSwap,   // As kHold, with updates that check what they replace.
  kWrite,  // Alone, among all processes.
};

inline bool Writes(Access access) { return access >= Access::kSwap; }

// Every column as text, and NULL as empty text.
using SqlRow = std::vector<std::string>;
// For the `?` of a statement, in order.
using SqlArguments = std::initializer_list<std::string_view>;

struct SqlResult {
  std::vector<SqlRow> rows;
  std::int64_t changed_rows = 0;
};

struct ConnectionOptions {
  std::string address;  // A SQLite file's path, or a PostgreSQL URI, which may hold a password.
  std::string label;    // For errors.
  bool read_only = false;
  int busy_timeout_ms = 0;
};

// Connects on first use, and again after losing its server.
class SqlConnection {
 public:
  virtual ~SqlConnection() = default;

  // Returns false, to a reader, if there is no database yet. Throws kBusy.
  virtual bool Begin(Access access) = 0;
  virtual SqlResult Run(std::string_view sql, SqlArguments arguments) = 0;
  // For a query of many rows, which a system may then not hold all at once. `visit` may run no statement.
  virtual void Visit(std::string_view sql, SqlArguments arguments,
                     const std::function<void(SqlRow&)>& visit) {
    SqlResult result = Run(sql, arguments);
    for (SqlRow& row : result.rows) visit(row);
  }
  virtual bool HasColumn(std::string_view table, std::string_view column) = 0;
  virtual void Rollback() noexcept = 0;
};

std::unique_ptr<SqlConnection> ConnectToSqlite(const ConnectionOptions& options);
// What the module `postgres` exports, with C linkage. The caller owns the result.
using ConnectToPostgres = SqlConnection*(const ConnectionOptions& options);

}  // namespace lochan
