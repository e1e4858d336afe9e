#include "governance/rulebook.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace lochan::governance {
namespace {

constexpr std::array<std::string_view, 5> kRightNames = {"SELECT", "MODIFY", "CREATE", "READ FILES",
                                                         "WRITE FILES"};

}  // namespace

std::string_view RightName(Right right) { return kRightNames.at(static_cast<std::size_t>(right)); }

std::optional<Right> RightNamed(std::string_view name) {
  const auto* found = std::ranges::find(kRightNames, name);
  if (found == kRightNames.end()) return std::nullopt;
  return static_cast<Right>(found - kRightNames.begin());
}

// A format that finds columns by name may number them anew in each version.
const Field* ColumnKey::FindIn(const Snapshot& table) const {
  const std::vector<Field>& columns = table.Definition().schema.columns;
  const auto find = [&](FieldId its_id, const std::string& its_stored_name) {
    const auto found = std::ranges::find_if(columns, [&](const Field& column) {
      return table.Mapping().by_id ? column.id == its_id
                                   : EqualsIgnoreCase(column.StoredName(), its_stored_name);
    });
    return found == columns.end() ? nullptr : &*found;
  };
  for (const auto& [old_id, old_stored_name] : forebears) {
    if (const Field* column = find(old_id, old_stored_name)) return column;
  }
  return find(id, stored_name);
}

void ColumnKey::PassTo(const Field& column) {
  const std::pair own(id, stored_name);
  if (own != std::pair(column.id, column.StoredName()) && std::ranges::count(forebears, own) == 0)
    forebears.push_back(own);
  *this = {column.id, column.StoredName(), column.name, forebears};
}

const Field* ColumnKey::FindHeirIn(const Snapshot& table) const {
  const Field* same = FindIn(table);
  return same != nullptr ? same : table.Definition().schema.FindColumn(name);
}

std::string FunctionKey(const std::string& space, const std::string& name) {
  return ToLower(DisplayName(space) + "." + DisplayName(name));
}

const Terms& Rulebook::TermsOf(const Securable& securable) const {
  static const Terms kNone;
  const auto found = terms.find(securable);
  return found == terms.end() ? kNone : found->second;
}

std::set<std::string> Rulebook::NamesOf(const std::string& party) const {
  std::set<std::string> names;
  for (std::vector<std::string> waiting = {party, kPublicRole}; !waiting.empty();) {
    const auto found = parties.find(waiting.back());
    waiting.pop_back();
    if (found != parties.end() && names.insert(found->first).second)
      waiting.insert(waiting.end(), found->second.roles.begin(), found->second.roles.end());
  }
  return names;
}

bool IsBuiltIn(const std::string& party) { return Rulebook().parties.contains(party); }

}  // namespace lochan::governance
