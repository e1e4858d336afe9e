// Labels on schemas, tables, views and columns. All those of one schema, or of one table and its columns, are
// one card of the catalog's cabinet. Thread-safe.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "catalog/cabinet.h"
#include "governance/rulebook.h"

namespace lochan::governance {

inline constexpr std::string_view kTagDrawer = "tags";
// The tag of a column that holds personal data. Its value tells what kind.
inline constexpr const char* kPersonalTag = "pii";

struct Tag {
  std::string name;
  std::string value = {};
  std::optional<ColumnKey> column = {};
};

using Tags = std::vector<Tag>;

// The key of the card of a schema or a table.
std::string TagKey(const Securable& tagged);
Tags UnpackTags(std::string_view card);

// The cards of the whole lake, which UnpackTags reads. One that is absent is empty.
class AllTags {
 public:
  explicit AllTags(const Cabinet& cabinet);
  AllTags(const AllTags&) = delete;
  AllTags& operator=(const AllTags&) = delete;
  ~AllTags() = default;

  std::string_view OfTable(std::string_view uuid) const;
  std::string_view OfSchema(std::string_view space) const;

 private:
  const std::vector<Card> cards_;
  std::unordered_map<std::string_view, std::string_view> by_uuid_;
  std::unordered_map<std::string_view, std::string_view> by_space_;
};

Tags TagsOf(const Cabinet& cabinet, const Securable& tagged);
// `edit` runs alone among all processes, and may not use the catalog.
void EditTags(Cabinet& cabinet, const Securable& tagged, const std::function<void(Tags&)>& edit);

// None of these writes unless there are tags.
void ForgetTags(Cabinet& cabinet, const Securable& tagged);
// After a change to a table's columns. A tag goes with a column that was dropped, but if the table
// `was_replaced` it passes to the column that has taken that one's name.
void FollowTags(Cabinet& cabinet, const std::string& uuid, const Snapshot& before, const Snapshot& after,
                bool was_replaced);
// Gives a clone or a converted table those that it lacks of its source's. Columns go by name.
void CopyTags(Cabinet& cabinet, const std::string& source_uuid, const Snapshot& source,
              const std::string& uuid, const Snapshot& table);

}  // namespace lochan::governance
