// Small builders for the columns and cells of a ListedRelation.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/relation.h"

namespace lochan::commands {

using Row = std::vector<Cell>;

inline Field Column(std::string name, TypeKind kind) { return {.name = std::move(name), .type = {kind}}; }

inline Field ListColumn(std::string name, TypeKind element) {
  return {.name = std::move(name),
          .type = {.kind = TypeKind::kList, .children = {Column("element", element)}}};
}

inline Field MapColumn(std::string name, TypeKind key, TypeKind value) {
  return {.name = std::move(name),
          .type = {.kind = TypeKind::kMap, .children = {Column("key", key), Column("value", value)}}};
}

template <typename Primitive>
Cell CellOf(const std::optional<Primitive>& value) {
  return value ? Cell{*value} : Cell{};
}

inline Cell NullIfEmpty(const std::string& text) { return text.empty() ? Cell{} : Cell{text}; }
inline Cell InstantCell(std::int64_t time_ms) { return {time_ms * 1000}; }
inline Cell MapEntry(Value key, Value value) { return {.items = Row{{std::move(key)}, {std::move(value)}}}; }

inline Cell MapCell(const std::map<std::string, std::string>& map) {
  Row entries;
  for (const auto& [key, value] : map) entries.push_back(MapEntry(key, value));
  return {.items = std::move(entries)};
}

// A listing whose rows are already at hand.
inline engine::ListedRelation Listing(std::vector<Field> columns, std::vector<Row> rows) {
  return {std::move(columns), [rows = std::move(rows)](const engine::RowVisitor& visit) {
            for (const Row& row : rows) visit(row);
          }};
}

}  // namespace lochan::commands
