// Looks for personal data in a sample of a table's values.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "commands/context.h"
#include "governance/personal_data.h"

namespace lochan::commands {

struct Suggestion {
  const Field* column;  // Of the table's snapshot. What was found may lie in a field of it.
  governance::PersonalData found;
  std::int64_t sampled = 0;  // Distinct values.

  // The one that tags the column.
  std::string Statement(const OpenTable& table) const;
};

// In the columns that have no tag of personal data yet, and are or hold one of `fields`, unless that is
// empty. With `max_rows` it reads only so many.
std::vector<Suggestion> SuggestTags(Context& context, const OpenTable& table, const std::set<FieldId>& fields,
                                    std::optional<std::int64_t> max_rows = {});

// As the outcome of ANALYZE, if there are any.
void ShowSuggestions(Context& context, const OpenTable& table, const std::vector<Suggestion>& suggestions);

// The values of those tags, by column. Empty for a table that has no tags, as one that is named by its path.
std::map<const Field*, std::string> PersonalTagsOf(Context& context, const OpenTable& table);

}  // namespace lochan::commands
