// The catalog in PostgreSQL. An advisory lock stands for SQLite's lock on its file. Other engines do not take
// it, and need not: they, and we, move a table's pointer by compare-and-swap.
#include <libpq-fe.h>

#include <cstdlib>
#include <utility>

#include "catalog/sql_connection.h"
#include "connect.h"
#include "lochan/error.h"

namespace lochan {
namespace {

// "lochan" in ASCII.
constexpr const char* kLockKey = "119225664954734";
// The server ends a transaction whose client has been silent this long, and so frees the lock.
constexpr const char* kSilenceLimit = "5min";

std::string Numbered(std::string_view sql) {
  std::string numbered;
  int count = 0;
  for (const char c : sql) numbered += c == '?' ? "$" + std::to_string(++count) : std::string(1, c);
  return numbered;
}

class PostgresConnection final : public SqlConnection {
 public:
  explicit PostgresConnection(ConnectionOptions options) : options_(std::move(options)) {}

  bool Begin(Access access) override {
    const std::string script = Opening(access);
    // A connection that lay idle is found to be dead only by using it.
    Result result(connection_ ? PQexec(connection_.get(), script.c_str()) : nullptr, PQclear);
    if (PQstatus(connection_.get()) != CONNECTION_OK) {
      Connect();
      result.reset(PQexec(connection_.get(), script.c_str()));
    }
    if (PQresultStatus(result.get()) == PGRES_TUPLES_OK) return true;
    const Error error = Failure(result.get());
    Rollback();
    throw Error(error);
  }

  SqlResult Run(std::string_view sql, SqlArguments arguments) override {
    const std::vector<std::string> texts(arguments.begin(), arguments.end());
    std::vector<const char*> values;
    for (const std::string& text : texts) {
      if (text.find('\0') != std::string::npos)
        throw Error(ErrorCode::kInvalid, {.what = "the catalog cannot hold text with a NUL character"});
      values.push_back(text.c_str());
    }
    const Result result(
        PQexecParams(connection_.get(), Numbered(sql).c_str(), static_cast<int>(values.size()), nullptr,
                     values.data(), nullptr, nullptr, 0),
        PQclear);
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) throw Failure(result.get());
    SqlResult found{.changed_rows = std::strtoll(PQcmdTuples(result.get()), nullptr, 10)};
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      SqlRow& cells = found.rows.emplace_back();
      for (int column = 0; column < PQnfields(result.get()); ++column)
        cells.emplace_back(PQgetvalue(result.get(), row, column));
    }
    return found;
  }

  bool HasColumn(std::string_view table, std::string_view column) override {
    return !Run("SELECT 1 FROM pg_attribute WHERE attrelid = to_regclass(?) AND attname = ?", {table, column})
                .rows.empty();
  }

  void Rollback() noexcept override { PQclear(PQexec(connection_.get(), "ROLLBACK")); }

 private:
  std::string Opening(Access access) const {
    const std::string settings = "; SET LOCAL lock_timeout = " + std::to_string(options_.busy_timeout_ms) +
                                 "; SET LOCAL idle_in_transaction_session_timeout = '" + kSilenceLimit +
                                 "'; SET LOCAL synchronous_commit = on; SELECT ";
    if (access == Access::kRead) return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" + settings + "1";
    // Whatever the server's default is, each statement must see what the last holder of the lock wrote.
    return "BEGIN ISOLATION LEVEL READ COMMITTED" + settings + "pg_advisory_xact_lock" +
           (access == Access::kWrite ? "(" : "_shared(") + kLockKey + ")";
  }

  void Connect() {
    // Parsed first, since the library's message about a bad URI quotes it.
    PQconninfoOption* parsed = PQconninfoParse(options_.address.c_str(), nullptr);
    if (parsed == nullptr) {
      throw Error(ErrorCode::kInvalid, {.what = "the catalog's URI cannot be read",
                                        .next = "write it as postgresql://user:password@host:port/database"});
    }
    PQconninfoFree(parsed);
    const auto values = ConnectValues(options_.address);
    connection_.reset(PQconnectdbParams(kConnectKeys.data(), values.data(), 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) {
      const std::string reason = FirstLine(PQerrorMessage(connection_.get()));
      const bool is_refused = PQpingParams(kConnectKeys.data(), values.data(), 1) == PQPING_OK &&
                              reason.find("too many") == std::string::npos;
      throw Error(is_refused ? ErrorCode::kIo : ErrorCode::kBusy,
                  {.what = "cannot connect to the catalog: " + reason, .where = options_.label});
    }
    PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  }

  Error Failure(const PGresult* result) const {
    const char* code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const std::string_view state = code != nullptr ? code : "";
    const auto error = [&](ErrorCode kind, const std::string& what) {
      return Error(kind, {.what = what + ": " + FirstLine(PQerrorMessage(connection_.get())),
                          .where = options_.label});
    };
    if (PQstatus(connection_.get()) != CONNECTION_OK) return error(ErrorCode::kBusy, "the catalog went away");
    if (state == "55P03" || state.starts_with("40") || state.starts_with("57"))
      return error(ErrorCode::kBusy, "another process has held the catalog for too long");
    if (state == "25006" || state == "42501")
      return error(ErrorCode::kReadOnly, "the catalog does not allow this");
    if (state == "23505") return error(ErrorCode::kAlreadyExists, "another engine has just taken the name");
    if (state.starts_with("22")) return error(ErrorCode::kInvalid, "the catalog cannot hold a value");
    return error(ErrorCode::kIo, "cannot use the catalog");
  }

  const ConnectionOptions options_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
};

}  // namespace
}  // namespace lochan

extern "C" lochan::SqlConnection* LochanConnectToPostgres(const lochan::ConnectionOptions& options) {
  return new lochan::PostgresConnection(options);
}
