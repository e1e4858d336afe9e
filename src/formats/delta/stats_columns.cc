#include "formats/delta/stats_columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/delta/definition.h"
#include "formats/delta/properties.h"
#include "table/schema_evolution.h"

namespace lochan::delta {
namespace {

// "a, `b c`.d" names a, and the field d of `b c`. A name that the schema lacks is passed over.
std::vector<FieldId> NamedFields(std::string_view text, const Schema& schema) {
  std::vector<std::vector<std::string>> paths = {{""}};
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '`' && !(is_quoted && text.substr(i).starts_with("``"))) {
      is_quoted = !is_quoted;
    } else if (is_quoted) {
      paths.back().back() += text[i];
      if (text[i] == '`') ++i;
    } else if (text[i] == ',') {
      paths.push_back({""});
    } else if (text[i] == '.') {
      paths.back().emplace_back();
    } else if (text[i] != ' ') {
      paths.back().back() += text[i];
    }
  }
  std::vector<FieldId> ids;
  for (const std::vector<std::string>& path : paths) {
    if (const Field* field = FindFieldAt(schema, path)) ids.push_back(field->id);
  }
  return ids;
}

std::string ListText(const std::vector<FieldId>& fields, const Schema& schema) {
  std::vector<std::string> names;
  for (const FieldId id : fields) {
    std::vector<std::string> path;
    for (const Field* step : schema.PathTo(id)) path.push_back(DisplayName(step->name));
    if (!path.empty()) names.push_back(fmt::format("{}", fmt::join(path, ".")));
  }
  return fmt::format("{}", fmt::join(names, ","));
}

// A struct's fields count one by one, and a list or map as one.
void CollectIndexable(const std::vector<Field>& fields, std::vector<FieldId>& ids) {
  for (const Field& field : fields) {
    if (field.type.kind == TypeKind::kStruct) {
      CollectIndexable(field.type.children, ids);
    } else {
      ids.push_back(field.id);
    }
  }
}

}  // namespace

std::set<FieldId> IndexedFields(const TableDefinition& definition) {
  const WriteSettings settings = ReadSettings(AsConfiguration(definition.properties));
  std::vector<FieldId> ids;
  if (settings.stats_columns.empty()) {
    CollectIndexable(DataColumns(definition), ids);
    if (settings.indexed_columns >= 0 && settings.indexed_columns < std::ssize(ids))
      ids.resize(static_cast<std::size_t>(settings.indexed_columns));
  }
  for (const FieldId named : NamedFields(settings.stats_columns, definition.schema))
    CollectIndexable({*definition.schema.FindField(named)}, ids);
  ids.insert(ids.end(), definition.clustering.begin(), definition.clustering.end());
  return {ids.begin(), ids.end()};
}

void FollowStatsColumns(const TableDefinition& before, TableDefinition& after) {
  const auto old = before.properties.find(kStatsColumnsKey);
  const auto list = after.properties.find(kStatsColumnsKey);
  if (old == before.properties.end() || list == after.properties.end() || list->second != old->second) return;
  const std::vector<FieldId> named = NamedFields(old->second, before.schema);
  if (NamedFields(list->second, after.schema).size() == named.size()) return;
  list->second = ListText(named, after.schema);
}

}  // namespace lochan::delta
