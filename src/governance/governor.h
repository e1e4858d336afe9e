// Keeps a lake's rulebook, as all processes change it, and its audit log. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/amounts.h"
#include "base/clock.h"
#include "base/secrets.h"
#include "governance/rulebook.h"

namespace lochan::governance {

inline constexpr std::int64_t kUsualTokenLifeMs = 90 * kDayMs;

class Governor {
 public:
  Governor(Ledger& ledger, Clock& clock, bool is_read_only)
      : ledger_(ledger), clock_(clock), is_read_only_(is_read_only) {}

  // Asks the catalog on every call, so that what is revoked anywhere is gone here at once.
  std::shared_ptr<const Rulebook> Rules();
  // `edit` runs alone among all processes, and may not use the catalog.
  void Edit(const std::function<void(Rulebook&)>& edit);

  // Gives the event its time. It waits in memory until Flush. A read-only lake keeps no log.
  void Record(AuditEvent event);
  // If it throws, the events go on waiting.
  void Flush();
  // Whether so many wait that no more should be allowed to happen.
  bool IsBehind();

 private:
  Ledger& ledger_;
  Clock& clock_;
  const bool is_read_only_;

  std::mutex rules_mutex_;
  std::string revision_;
  std::shared_ptr<const Rulebook> rules_ = std::make_shared<const Rulebook>();

  std::mutex flush_mutex_;
  std::mutex events_mutex_;
  const std::string process_id_ = RandomHex(8);
  std::uint64_t recorded_ = 0;
  std::vector<AuditEvent> waiting_;
};

// Returns the token, of which the rulebook keeps only a digest.
std::string AddToken(Rulebook& rules, const std::string& user, std::int64_t now_ms, std::int64_t life_ms);
// Whether it has the form of those that AddToken gives.
bool IsOurToken(const std::string& text);
// Null unless it is one of them, and has not expired.
const Token* FindToken(const Rulebook& rules, const std::string& text, std::int64_t now_ms);

}  // namespace lochan::governance
