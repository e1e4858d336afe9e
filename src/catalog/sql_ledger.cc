#include <vector>

#include "base/secrets.h"
#include "catalog/cabinet.h"
#include "catalog/catalog_transaction.h"
#include "catalog/ledger.h"
#include "catalog/run_log.h"

namespace lochan {
namespace {

// The name of the row that holds it, among the records.
constexpr const char* kRevision = "";

Records ReadRecords(SqlTransaction& sql) {
  Records records;
  if (!sql.HasColumn("lochan_records", "name")) return records;
  for (SqlRow& row : sql.Query("SELECT name, body FROM lochan_records WHERE name <> ?", {kRevision}))
    records.emplace(std::move(row[0]), std::move(row[1]));
  return records;
}

void PutRecord(SqlTransaction& sql, const std::string& name, const std::string& body) {
  sql.Execute(
      "INSERT INTO lochan_records VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET body = excluded.body",
      {name, body});
}

class SqlLedger final : public Ledger {
 public:
  explicit SqlLedger(Database& database) : database_(database) {}

  std::string Revision() override {
    SqlTransaction sql(database_, Access::kRead);
    if (!sql.HasColumn("lochan_records", "name")) return "";
    const std::vector<SqlRow> rows = sql.Query("SELECT body FROM lochan_records WHERE name = ?", {kRevision});
    return rows.empty() ? "" : rows[0][0];
  }

  Records Read() override { return ReadRecords(CatalogTransaction(database_, Access::kRead).Sql()); }

  void Edit(const std::function<void(Records&)>& edit) override {
    CatalogTransaction catalog(database_, Access::kWrite);
    SqlTransaction& sql = catalog.Sql();
    const Records before = ReadRecords(sql);
    Records after = before;
    edit(after);
    if (after == before) return;
    for (const auto& [name, body] : before) {
      if (!after.contains(name)) sql.Execute("DELETE FROM lochan_records WHERE name = ?", {name});
    }
    for (const auto& [name, body] : after) {
      if (!before.contains(name) || before.at(name) != body) PutRecord(sql, name, body);
    }
    PutRecord(sql, kRevision, RandomHex(8));
    catalog.Commit();
  }

  void Append(std::span<const AuditEvent> events) override {
    SqlTransaction sql(database_, Access::kSwap);
    for (const AuditEvent& event : events) {
      sql.Execute("INSERT INTO lochan_audit VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                  {std::to_string(event.time_ms), event.id, event.user, event.source, event.action,
                   event.objects, event.allowed ? "1" : "0", event.statement});
    }
    sql.Commit();
  }

  // A page at a time, so that no writer waits long.
  void VisitEvents(const std::function<void(const AuditEvent&)>& visit) override {
    for (std::vector<SqlRow> page = EventsAfter("0", ""); !page.empty();
         page = EventsAfter(page.back()[0], page.back()[1])) {
      for (const SqlRow& row : page)
        visit({std::stoll(row[0]), row[1], row[2], row[3], row[4], row[5], row[6] == "1", row[7]});
    }
  }

  std::int64_t DeleteEventsBefore(std::int64_t time_ms) override {
    CatalogTransaction catalog(database_, Access::kWrite);
    const std::int64_t count =
        catalog.Sql().Execute("DELETE FROM lochan_audit WHERE time_ms < ?", {std::to_string(time_ms)});
    catalog.Commit();
    return count;
  }

  std::optional<Receipt> Reserve(const std::string& key, const Receipt& receipt, std::int64_t kept_since_ms,
                                 std::int64_t abandoned_ms) override {
    SqlTransaction sql(database_, Access::kSwap);
    sql.Execute("DELETE FROM lochan_receipts WHERE time_ms < ? OR request = ? AND status = 0 AND time_ms < ?",
                {std::to_string(kept_since_ms), key, std::to_string(abandoned_ms)});
    if (sql.Execute("INSERT INTO lochan_receipts VALUES (?, ?, ?, 0, '') ON CONFLICT DO NOTHING",
                    {key, receipt.fingerprint, std::to_string(receipt.time_ms)}) == 1) {
      sql.Commit();
      return std::nullopt;
    }
    const std::vector<SqlRow> rows =
        sql.Query("SELECT fingerprint, time_ms, status, body FROM lochan_receipts WHERE request = ?", {key});
    if (rows.empty()) return receipt;  // It has just been released, and the next try gets it.
    return Receipt{rows[0][0], std::stoll(rows[0][1]), std::stoi(rows[0][2]), rows[0][3]};
  }

  void Settle(const std::string& key, int status, const std::string& body) override {
    Change("UPDATE lochan_receipts SET status = ?, body = ? WHERE request = ?",
           {std::to_string(status), body, key});
  }

  void Release(const std::string& key) override {
    Change("DELETE FROM lochan_receipts WHERE request = ?", {key});
  }

  RunLog& Runs() override { return runs_; }
  Cabinet& Cards() override { return cards_; }

 private:
  std::vector<SqlRow> EventsAfter(const std::string& time_ms, const std::string& id) {
    SqlTransaction sql(database_, Access::kRead);
    if (!sql.HasColumn("lochan_audit", "id")) return {};
    return sql.Query(
        "SELECT * FROM lochan_audit WHERE (time_ms, id) > (?, ?) ORDER BY time_ms, id LIMIT 2000",
        {time_ms, id});
  }

  void Change(std::string_view statement, SqlArguments arguments) {
    SqlTransaction sql(database_, Access::kSwap);
    sql.Execute(statement, arguments);
    sql.Commit();
  }

  Database& database_;
  RunLog runs_{database_};
  Cabinet cards_{database_};
};

}  // namespace

std::unique_ptr<Ledger> MakeSqlLedger(Database& database) { return std::make_unique<SqlLedger>(database); }

}  // namespace lochan
