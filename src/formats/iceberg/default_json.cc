#include "formats/iceberg/default_json.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/json_string.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/json_reader.h"
#include "table/value.h"

namespace lochan::iceberg {
namespace {

class DefaultReader {
 public:
  DefaultReader(const Field& field, DefaultKind kind) : field_(field), kind_(kind) {}

  Cell Read(const Json& json, const Type& type) const {
    if (json.Raw() == "null") return {};
    if (type.kind == TypeKind::kStruct) return {.items = ReadFields(json, type)};
    if (type.kind == TypeKind::kList) return {.items = ReadItems(json, type.children[0].type)};
    if (type.kind == TypeKind::kMap) return {.items = ReadEntries(json, type)};
    std::optional<Value> value = FromText(json.IsText() ? json.Text() : json.Raw(), type);
    if (!value) throw Misfit();
    return {*std::move(value)};
  }

 private:
  std::vector<Cell> ReadFields(const Json& json, const Type& type) const {
    std::vector<Cell> items;
    items.reserve(type.children.size());
    for (const Field& field : type.children) items.push_back(DefaultOf(field, kind_));
    for (const Json& member : json.Members()) {
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (member.Key() == fmt::to_string(fmt::underlying(type.children[i].id)))
          items[i] = Read(member, type.children[i].type);
      }
    }
    return items;
  }

  std::vector<Cell> ReadItems(const Json& json, const Type& type) const {
    std::vector<Cell> items;
    for (const Json& item : json.Items()) items.push_back(Read(item, type));
    return items;
  }

  std::vector<Cell> ReadEntries(const Json& json, const Type& type) const {
    const std::vector<Cell> keys = ReadItems(json.At("keys"), type.children[0].type);
    const std::vector<Cell> values = ReadItems(json.At("values"), type.children[1].type);
    if (keys.size() != values.size()) throw Misfit();
    std::vector<Cell> entries;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] == Cell()) throw Misfit();
      entries.push_back({.items = std::vector{keys[i], values[i]}});
    }
    return entries;
  }

  Error Misfit() const {
    return Damaged(fmt::format("the default of '{}' is not {}", field_.name, TypeName(field_.type)));
  }

  const Field& field_;
  DefaultKind kind_;
};

std::string PrimitiveJson(const Value& value, const Field& field) {
  std::string text = ToText(value, field.type);
  const TypeKind kind = field.type.kind;
  if (IsNull(value) || kind == TypeKind::kBoolean || kind == TypeKind::kInt || kind == TypeKind::kLong)
    return text;
  if (const auto* number = std::get_if<double>(&value)) {
    if (!std::isfinite(*number)) {
      throw Error(
          ErrorCode::kUnsupported,
          {.what = fmt::format("Iceberg cannot store {} as the default of {}", text, DisplayName(field.name)),
           .next = "give a finite number"});
    }
    // The reference implementation takes no whole number here.
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  if (kind == TypeKind::kTimestampTz || kind == TypeKind::kTimestampTzNs)
    text.replace(text.size() - 1, 1, "+00:00");
  return JsonString(text);
}

}  // namespace

std::optional<Cell> ParseDefault(const std::optional<Json>& json, const Field& field, DefaultKind kind) {
  if (!json) return std::nullopt;
  if (field.type.kind == TypeKind::kStruct && json->Members().empty())
    return Cell{.items = std::vector<Cell>()};
  return DefaultReader(field, kind).Read(*json, field.type);
}

std::string DefaultJson(const Cell& value, const Field& field) {
  if (!value.items) return PrimitiveJson(value.value, field);
  const std::vector<Cell>& items = *value.items;
  const std::vector<Field>& parts = field.type.children;
  if (field.type.kind == TypeKind::kList)
    return JsonArray(items, [&](const Cell& item) { return DefaultJson(item, parts[0]); });
  JsonObject json;
  if (field.type.kind == TypeKind::kMap) {
    const auto part = [&](std::size_t i) {
      return JsonArray(items,
                       [&](const Cell& entry) { return DefaultJson(entry.items.value()[i], parts[i]); });
    };
    return json.Raw("keys", part(0)).Raw("values", part(1)).Finish();
  }
  for (std::size_t i = 0; i < items.size(); ++i)
    json.Raw(fmt::to_string(fmt::underlying(parts[i].id)), DefaultJson(items[i], parts[i]));
  return json.Finish();
}

}  // namespace lochan::iceberg
