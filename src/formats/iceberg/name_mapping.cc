#include "formats/iceberg/name_mapping.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <utility>

#include "base/json_string.h"
#include "base/text.h"
#include "formats/iceberg/json_reader.h"
#include "formats/iceberg/properties.h"

namespace lochan::iceberg {
namespace {

std::vector<FieldNames> ReadMappings(const std::vector<Json>& entries) {
  std::vector<FieldNames> mappings;
  for (const Json& entry : entries) {
    // An entry with no id marks a column of the files that the table does not have.
    const std::optional<std::int32_t> id = entry.FindInt("field-id");
    if (!id) continue;
    FieldNames mapping{.field = FieldId{*id}, .children = ReadMappings(entry.ItemsOf("fields"))};
    for (const Json& name : entry.At("names").Items()) mapping.names.push_back(name.Text());
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

std::string EntryJson(const FieldNames& entry) {
  JsonObject json;
  json.Number("field-id", static_cast<std::int32_t>(entry.field))
      .Raw("names", JsonArray(entry.names, JsonString));
  if (!entry.children.empty()) json.Raw("fields", JsonArray(entry.children, EntryJson));
  return json.Finish();
}

FieldNames NamesOf(const Field& field) {
  FieldNames entry{.field = field.id, .names = {field.name}};
  for (const Field& child : field.type.children) entry.children.push_back(NamesOf(child));
  return entry;
}

// The entries for the fields of one struct.
class MappingLevel {
 public:
  MappingLevel(std::vector<Json> entries, const Schema& before)
      : entries_(std::move(entries)), before_(before) {
    for (const Json& entry : entries_) {
      ids_.insert(entry.FindInt("field-id"));
      for (const Json& name : entry.At("names").Items()) names_.insert(ToLower(name.Text()));
    }
  }

  std::string Follow(const std::vector<Field>& fields) const {
    std::vector<std::string> entries;
    for (const Json& entry : entries_) {
      const std::optional<std::int32_t> id = entry.FindInt("field-id");
      const auto field = id ? std::ranges::find(fields, FieldId{*id}, &Field::id) : fields.end();
      entries.push_back(field == fields.end() ? entry.Raw() : Updated(entry, *field));
    }
    for (const Field& field : fields) {
      if (!ids_.contains(static_cast<std::int32_t>(field.id)) && before_.FindField(field.id) == nullptr &&
          IsFree(field.name)) {
        entries.push_back(EntryJson(NamesOf(field)));
      }
    }
    return JsonArray(entries, std::identity());
  }

 private:
  bool IsFree(const std::string& name) const { return !names_.contains(ToLower(name)); }

  std::string Updated(const Json& entry, const Field& field) const {
    std::vector<std::string> names;
    for (const Json& name : entry.At("names").Items()) names.push_back(name.Text());
    const Field* old = before_.FindField(field.id);
    if (old != nullptr && old->name != field.name && IsFree(field.name)) names.push_back(field.name);
    JsonObject json;
    json.Members(entry.MembersOtherThan({"names", "fields"})).Raw("names", JsonArray(names, JsonString));
    if (field.type.IsNested())
      json.Raw("fields", MappingLevel(entry.ItemsOf("fields"), before_).Follow(field.type.children));
    return json.Finish();
  }

  std::vector<Json> entries_;
  const Schema& before_;
  std::set<std::optional<std::int32_t>> ids_;
  std::set<std::string> names_;
};

}  // namespace

void PropertyNameMapper::SetNames(TableDefinition& definition, const std::vector<FieldNames>& names) const {
  definition.properties[kNameMappingKey] = JsonArray(names, EntryJson);
}

std::vector<FieldNames> ParseNameMapping(std::string_view json) {
  return ReadMappings(JsonDocument(json, "name mapping").Root().Items());
}

std::string EvolveNameMapping(std::string_view json, const std::vector<Field>& before,
                              const std::vector<Field>& after) {
  const JsonDocument document(json, "name mapping");
  return MappingLevel(document.Root().Items(), {.columns = before}).Follow(after);
}

}  // namespace lochan::iceberg
