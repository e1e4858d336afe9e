// What a catalog keeps besides names: the records of who may do what, the log of what they did, the outcomes
// of requests that may come again, the runs of pipelines, and a cabinet of cards. Thread-safe, and every
// change is atomic and durable.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace lochan {

class Cabinet;
class Database;
class RunLog;

// Texts by name. The ledger does not look into them.
using Records = std::map<std::string, std::string>;

struct AuditEvent {
  std::int64_t time_ms = 0;
  std::string id = {};  // Unique, and rising among the events of one process.
  std::string user;
  std::string source;  // sql, rest, flight, console or sharing.
  std::string action;
  std::string objects = {};
  bool allowed = true;
  std::string statement = {};
};

struct Receipt {
  std::string fingerprint;  // Of the request.
  std::int64_t time_ms = 0;
  int status = 0;  // 0 while the request runs.
  std::string body = {};
};

class Ledger {
 public:
  virtual ~Ledger() = default;

  // Another after each change of the records. Empty before the first.
  virtual std::string Revision() = 0;
  virtual Records Read() = 0;
  // `edit` runs alone among all processes, and may not use the catalog.
  virtual void Edit(const std::function<void(Records&)>& edit) = 0;

  // Only once there are records.
  virtual void Append(std::span<const AuditEvent> events) = 0;
  // Oldest first.
  virtual void VisitEvents(const std::function<void(const AuditEvent&)>& visit) = 0;
  // Returns how many they were.
  virtual std::int64_t DeleteEventsBefore(std::int64_t time_ms) = 0;

  // Stores `receipt`, unless the key has one: then it returns that. First it forgets those from before
  // `kept_since_ms`, and the key's own if that is unfinished and from before `abandoned_ms`.
  virtual std::optional<Receipt> Reserve(const std::string& key, const Receipt& receipt,
                                         std::int64_t kept_since_ms, std::int64_t abandoned_ms) = 0;
  virtual void Settle(const std::string& key, int status, const std::string& body) = 0;
  virtual void Release(const std::string& key) = 0;

  virtual RunLog& Runs() = 0;
  virtual Cabinet& Cards() = 0;
};

std::unique_ptr<Ledger> MakeSqlLedger(Database& database);

}  // namespace lochan
