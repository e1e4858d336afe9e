// Finds what is in the whole of a catalog, whoever may see it. For one statement.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "catalog/catalog.h"

namespace lochan::governance {

// The lake's own tables and views. It reads no metadata.
std::vector<CatalogEntry> AllEntries(Catalog& catalog);
// Nullopt if it is gone, or its metadata cannot be read.
std::optional<Subject> ExamineIfSound(Catalog& catalog, const TableName& name);
// Every table and view of the catalog, except those whose metadata cannot be read.
std::vector<Subject> AllSubjects(Catalog& catalog);

// Any engine may rename a table, so a record that means one goes by its UUID.
class SubjectFinder {
 public:
  using KeyOf = std::function<std::string(const std::string& uuid)>;

  // With `key_of`, tables go by the keys that it gives in place of their UUIDs.
  explicit SubjectFinder(Catalog& catalog, KeyOf key_of = std::identity())
      : catalog_(catalog), key_of_(std::move(key_of)) {}

  // The one that still has `last_name`, if it has any of the keys. Else that with the last key that any has.
  std::optional<Subject> Find(const TableName& last_name, std::span<const std::string> keys);
  // The first call reads the metadata of every table and view. It misses those that are damaged.
  std::optional<Subject> Search(const std::string& key);

 private:
  Catalog& catalog_;
  const KeyOf key_of_;
  std::optional<std::map<std::string, Subject>> by_key_;
};

}  // namespace lochan::governance
