#include "catalog/open_tables.h"

#include <algorithm>

#include "lochan/error.h"

namespace lochan {
namespace {

constexpr std::size_t kMaxOpenTables = 32;

// Whatever is wrong, opening the table afresh either cures it or reports it.
bool StillOpens(Table& table) {
  try {
    table.Latest();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::shared_ptr<Table> OpenTables::Get(const std::string& key,
                                       const std::function<std::shared_ptr<Table>()>& open) {
  std::shared_ptr<Table> table = Take(key);
  if (!table || !StillOpens(*table)) table = open();
  const std::scoped_lock lock(mutex_);
  recent_first_.emplace_front(key, table);
  if (recent_first_.size() > kMaxOpenTables) recent_first_.pop_back();
  return table;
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
