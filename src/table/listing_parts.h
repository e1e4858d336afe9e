// Small builders for the columns and cells of a ListedRelation.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "table/listing.h"

namespace lochan {

using Row = std::vector<Cell>;

inline Field Column(std::string name, TypeKind kind) { return {.name = std::move(name), .type = {kind}}; }

inline Field ListColumn(std::string name, TypeKind element) {
  return {.name = std::move(name),
          .type = Type{.kind = TypeKind::kList, .children = {Column("element", element)}}};
}

inline Field MapColumn(std::string name, TypeKind key, TypeKind value) {
  return {.name = std::move(name),
          .type = Type{.kind = TypeKind::kMap, .children = {Column("key", key), Column("value", value)}}};
}

inline Field StructColumn(std::string name, std::vector<Field> fields) {
  return {.name = std::move(name), .type = Type{.kind = TypeKind::kStruct, .children = std::move(fields)}};
}

template <typename Primitive>
Cell CellOf(const std::optional<Primitive>& value) {
  return value ? Cell{*value} : Cell{};
}

inline Cell NullIfEmpty(const std::string& text) { return text.empty() ? Cell{} : Cell{text}; }
inline Cell InstantCell(std::int64_t time_ms) { return {time_ms * 1000}; }
inline Cell MapEntry(Value key, Value value) { return {.items = Row{{std::move(key)}, {std::move(value)}}}; }

template <typename Texts>
Cell ListCell(const Texts& texts) {
  Row items;
  items.reserve(texts.size());
  for (const std::string& text : texts) items.push_back({text});
  return {.items = std::move(items)};
}

inline Cell MapCell(const std::map<std::string, std::string>& map) {
  Row entries;
  for (const auto& [key, value] : map) entries.push_back(MapEntry(key, value));
  return {.items = std::move(entries)};
}

}  // namespace lochan
