#include "formats/hudi/table_lock.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/process.h"
#include "table/commit.h"

namespace lochan::hudi {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kLeaseMs = 60'000;
constexpr std::int64_t kLeastLeftMs = 45'000;
constexpr std::int64_t kClockDriftMs = 500;
constexpr std::int64_t kMaxWaitMs = 90'000;

struct Lease {
  std::string owner;
  std::int64_t until_ms = 0;
  bool is_over = true;

  std::string Text() const {
    return Json{{"expired", is_over}, {"validUntil", until_ms}, {"owner", owner}}.dump();
  }
};

// A crash of the machine may leave the file empty.
Lease ReadLease(const std::string& text, const std::string& where) {
  if (text.empty()) return {};
  try {
    const Json json = Json::parse(text);
    return {json.at("owner"), json.at("validUntil"), json.at("expired")};
  } catch (const Json::exception&) {
    throw Error(ErrorCode::kCorrupt, {.what = "the table's lock is damaged",
                                      .where = where,
                                      .next = "delete the file while nobody writes"});
  }
}

}  // namespace

TableLock::TableLock(const Place& place, const std::string& name)
    : place_(place), owner_(ProcessMark() + ' ' + (name.empty() ? place.services.ids.NewUuid() : name)) {
  Clock& clock = place.services.clock;
  std::string holder;
  std::int64_t since_ms = clock.NowMs();
  for (int round = 0;; BackOff(++round, place.services)) {
    const std::optional<std::string> present = place.services.store.Get(location_);
    const Lease lease = ReadLease(present.value_or(""), location_);
    // A request to an object store can outlive its sender.
    const bool is_free = lease.is_over || lease.owner == owner_ ||
                         lease.until_ms + kClockDriftMs < clock.NowMs() ||
                         (!IsRemote(location_) && HasEnded(lease.owner.substr(0, lease.owner.find(' '))));
    if (is_free && Take(present)) return;
    if (std::exchange(holder, lease.owner) != lease.owner) since_ms = clock.NowMs();
    if (clock.NowMs() - since_ms > kMaxWaitMs) {
      throw Error(
          ErrorCode::kBusy,
          {.what = fmt::format("another writer has held the table's lock for {} seconds", kMaxWaitMs / 1000),
           .where = location_,
           .next = "try again; the lock of a writer that has died runs out by itself"});
    }
  }
}

TableLock::~TableLock() {
  try {
    if (!is_abandoned_) place_.services.store.Swap(location_, held_, Lease{owner_, until_ms_, true}.Text());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the lease runs out.
  }
}

void TableLock::Extend() {
  if (until_ms_ - place_.services.clock.NowMs() >= kLeastLeftMs || Take(held_)) return;
  throw Error(ErrorCode::kBusy, {.what = "the table's lock ran out, and another writer has taken it",
                                 .where = location_,
                                 .next = "nothing was committed; run the statement again"});
}

bool TableLock::Take(const std::optional<std::string>& present) {
  ObjectStore& store = place_.services.store;
  const std::int64_t until_ms = place_.services.clock.NowMs() + kLeaseMs;
  const std::string text = Lease{owner_, until_ms, false}.Text();
  try {
    if (present ? !store.Swap(location_, *present, text)
                : store.Put(location_, text, PutMode::kCreate) != PutResult::kWritten)
      return false;
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kCommitUnknown || store.Get(location_) != text) throw WithoutDoubt(error);
  }
  held_ = text;
  until_ms_ = until_ms;
  return true;
}

}  // namespace lochan::hudi
