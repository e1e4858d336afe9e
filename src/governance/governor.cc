#include "governance/governor.h"

#include <fmt/format.h>

#include <utility>

#include "base/utf8.h"

namespace lochan::governance {
namespace {

constexpr std::size_t kMaxWaitingEvents = 100'000;
constexpr std::size_t kMaxEventTextBytes = 8192;

// A token is this, its id and its secret.
constexpr std::string_view kTokenPrefix = "lochan_";
constexpr std::size_t kIdBytes = 6;
constexpr std::size_t kSecretBytes = 24;

// PostgreSQL would refuse the whole batch for one text that is not UTF-8.
void MakeStorable(std::string& text) {
  if (!IsUtf8(text) || text.find('\0') != std::string::npos) text = fmt::format("{:?}", text);
  if (text.size() <= kMaxEventTextBytes) return;
  text.resize(kMaxEventTextBytes);
  while (!IsUtf8(text)) text.pop_back();
  text += "...";
}

}  // namespace

std::shared_ptr<const Rulebook> Governor::Rules() {
  std::string revision = ledger_.Revision();
  const std::scoped_lock lock(rules_mutex_);
  if (revision != revision_) {
    rules_ = std::make_shared<const Rulebook>(FromRecords(ledger_.Read()));
    revision_ = std::move(revision);
  }
  return rules_;
}

void Governor::Edit(const std::function<void(Rulebook&)>& edit) {
  ledger_.Edit([&](Records& records) {
    Rulebook rules = FromRecords(records);
    edit(rules);
    ToRecords(rules, records);
  });
}

void Governor::Record(AuditEvent event) {
  if (is_read_only_) return;
  for (std::string* text : {&event.user, &event.action, &event.objects, &event.statement})
    MakeStorable(*text);
  const std::scoped_lock lock(events_mutex_);
  event.time_ms = clock_.NowMs();
  event.id = fmt::format("{}{:016x}", process_id_, ++recorded_);
  waiting_.push_back(std::move(event));
}

void Governor::Flush() {
  const std::scoped_lock alone(flush_mutex_);
  std::unique_lock lock(events_mutex_);
  const std::vector<AuditEvent> events = waiting_;
  lock.unlock();
  if (events.empty()) return;
  ledger_.Append(events);
  lock.lock();
  waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(events));
}

bool Governor::IsBehind() {
  const std::scoped_lock lock(events_mutex_);
  return waiting_.size() >= kMaxWaitingEvents;
}

std::string AddToken(Rulebook& rules, const std::string& user, std::int64_t now_ms, std::int64_t life_ms) {
  const std::string id = RandomHex(kIdBytes);
  std::string text = fmt::format("{}{}_{}", kTokenPrefix, id, RandomHex(kSecretBytes));
  rules.tokens[id] = {user, Digest(text), now_ms, now_ms + life_ms};
  return text;
}

bool IsOurToken(const std::string& text) { return text.starts_with(kTokenPrefix); }

// The time that comparing digests takes tells nothing of a secret.
const Token* FindToken(const Rulebook& rules, const std::string& text, std::int64_t now_ms) {
  if (!IsOurToken(text)) return nullptr;
  const auto found = rules.tokens.find(text.substr(kTokenPrefix.size(), 2 * kIdBytes));
  if (found == rules.tokens.end() || found->second.digest != Digest(text)) return nullptr;
  return now_ms < found->second.expires_ms ? &found->second : nullptr;
}

}  // namespace lochan::governance
