// All of a catalog's names at once, each with what tells whether it has changed. Thread-safe.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "catalog/catalog.h"

namespace lochan {

struct RollEntry {
  CatalogEntry entry;
  // Another once the name stands for something else.
  std::size_t stamp = 0;
  // Whether each commit gives it another stamp too.
  bool is_stamped_by_commits = false;
};

struct Roll {
  std::map<std::string, Properties> namespaces;
  std::deque<RollEntry> entries = {};  // In no order, but of namesakes the one that counts is first.
};

class CallsRoll {
 public:
  virtual ~CallsRoll() = default;

  // Without those of attachments. It opens no table.
  virtual Roll CallRoll() = 0;
};

// Of any catalog. One that is no CallsRoll is asked for each namespace.
Roll RollOf(Catalog& catalog);
Roll RollByListing(Catalog& catalog);

// The folder on the local disk in which each commit to a table that goes by its path makes a file. Empty if
// there is none.
std::string CommitFolderOf(const Table& table);
// When a local folder last gained or lost a file. Nullopt if it is not there.
std::optional<std::int64_t> FolderChangedNs(const std::string& folder);

}  // namespace lochan
