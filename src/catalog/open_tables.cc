#include "catalog/open_tables.h"

#include <algorithm>

#include "lochan/error.h"

namespace lochan {
namespace {

constexpr std::size_t kMaxOpenTables = 32;

// Whatever is wrong, opening the table afresh either cures it or reports it.
std::shared_ptr<const Snapshot> LatestIfItOpens(Table& table) {
  try {
    return table.Latest();
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

SeenTable OpenTables::Get(const std::string& key, const std::function<std::shared_ptr<Table>()>& open) {
  std::shared_ptr<Table> table = Take(key);
  std::shared_ptr<const Snapshot> latest = table ? LatestIfItOpens(*table) : nullptr;
  if (!latest) table = open();
  const std::scoped_lock lock(mutex_);
  recent_first_.emplace_front(key, table);
  if (recent_first_.size() > kMaxOpenTables) recent_first_.pop_back();
  return {std::move(table), std::move(latest)};
}

std::shared_ptr<Table> OpenTables::Take(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(recent_first_, key, &Entry::first);
  if (found == recent_first_.end()) return nullptr;
  std::shared_ptr<Table> table = std::move(found->second);
  recent_first_.erase(found);
  return table;
}

}  // namespace lochan
