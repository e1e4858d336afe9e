#include "catalog/database.h"

#include <fmt/format.h>

#include "base/module.h"
#include "storage/address.h"
#include "storage/location.h"

namespace lochan {
namespace {

// Takes the spellings of SQLAlchemy, and so PyIceberg, and of JDBC. No error quotes a URI, which may hold a
// password.
std::string AddressOf(std::string_view given) {
  for (const std::string_view prefix : {"jdbc:sqlite:", "sqlite:///"}) {
    if (given.starts_with(prefix)) return NormalizeLocation(given.substr(prefix.size()));
  }
  if (given.starts_with("jdbc:")) given.remove_prefix(given.find(':') + 1);
  const auto holds = [&](std::string_view text) { return given.find(text) != std::string_view::npos; };
  if (!HasScheme(given) && !given.starts_with('/') &&
      (given.starts_with("postgresql:") || given.starts_with("postgres:") || holds("host=") ||
       holds("dbname=") || holds("password="))) {
    throw Error(ErrorCode::kInvalid, {.what = "the catalog looks meant for PostgreSQL, but is no URI",
                                      .next = "write it as postgresql://user:password@host:port/database"});
  }
  if (!HasScheme(given) || given.starts_with("file:")) return NormalizeLocation(given);
  const std::string_view system = given.substr(0, given.find_first_of("+:"));
  if (system != "postgresql" && system != "postgres") {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("a {} catalog is not supported", system),
                 .next = "name a SQLite file, or give a postgresql://, https://, thrift:// or glue:// URI"});
  }
  const std::string_view rest = given.substr(given.find("://") + 3);
  // The library would take a part of the password for the host, and report that.
  const std::size_t last_at = rest.substr(0, rest.find('?')).rfind('@');
  if (last_at != std::string_view::npos && last_at != rest.find_first_of("@/")) {
    throw Error(ErrorCode::kInvalid,
                {.what = "the catalog's URI has a bare @ or / in its user name or password",
                 .next = "write them as %40 and %2F, or set PGPASSWORD"});
  }
  return "postgresql://" + std::string(rest);
}

ConnectionOptions ConnectionOptionsOf(const SqlCatalogOptions& options) {
  const std::string address = AddressOf(options.database);
  return {.address = address,
          .label = address.starts_with('/') ? address : "the PostgreSQL catalog",
          .read_only = options.read_only,
          .busy_timeout_ms = options.busy_timeout_ms};
}

}  // namespace

Database::Database(const SqlCatalogOptions& options) : options_(ConnectionOptionsOf(options)) {}

std::vector<std::string> Database::Files() const {
  if (!IsFile()) return {};
  const std::string& path = options_.address;
  return {path, path + "-journal", path + "-wal", path + "-shm"};
}

std::string Database::Home() const { return IsFile() ? std::string(ParentFolder(options_.address)) : ""; }

void Database::RequireWritable() const {
  if (options_.read_only)
    throw Error(ErrorCode::kReadOnly, {.what = "the lake was opened read-only", .where = Label()});
}

SqlTransaction::SqlTransaction(Database& database, Access access)
    : database_(database), turn_(database.mutex_), access_(access) {
  if (Writes(access)) database.RequireWritable();
  if (!database.connection_ && database.IsFile()) database.connection_ = ConnectToSqlite(database.options_);
  if (!database.connection_) {
    auto* connect = reinterpret_cast<ConnectToPostgres*>(FindInModule("postgres", "LochanConnectToPostgres"));
    database.connection_.reset(connect(database.options_));
  }
  is_open_ = database.connection_->Begin(access);
}

SqlTransaction::~SqlTransaction() {
  if (is_open_) database_.connection_->Rollback();
}

bool SqlTransaction::HasColumn(std::string_view table, std::string_view column) {
  std::pair<std::string, std::string> key(table, column);
  if (!is_open_ || database_.known_columns_.contains(key)) return is_open_;
  const bool has_it = database_.connection_->HasColumn(table, column);
  if (has_it && !Writes(access_)) database_.known_columns_.insert(std::move(key));
  return has_it;
}

std::vector<SqlRow> SqlTransaction::Query(std::string_view sql, SqlArguments arguments) {
  return database_.connection_->Run(sql, arguments).rows;
}

void SqlTransaction::Visit(std::string_view sql, SqlArguments arguments,
                           const std::function<void(SqlRow&)>& visit) {
  database_.connection_->Visit(sql, arguments, visit);
}

std::int64_t SqlTransaction::Execute(std::string_view sql, SqlArguments arguments) {
  return database_.connection_->Run(sql, arguments).changed_rows;
}

void SqlTransaction::Commit() {
  try {
    Execute("COMMIT");
  } catch (const Error& error) {
    throw Error(ErrorCode::kCommitUnknown, error.Text());
  }
  is_open_ = false;
}

}  // namespace lochan
