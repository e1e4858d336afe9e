#include "commands/rows/columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "commands/table_write.h"

namespace lochan::commands {

const Field* FindPath(const std::vector<Field>& columns, std::span<const std::string> path) {
  for (const Field& field : columns) {
    if (path.empty() || !EqualsIgnoreCase(field.name, path[0])) continue;
    if (path.size() == 1) return &field;
    return field.type.kind == TypeKind::kStruct ? FindPath(field.type.children, path.subspan(1)) : nullptr;
  }
  return nullptr;
}

const Field& RequireColumn(const OpenTable& table, const Schema& schema, const std::string& name) {
  if (const Field* column = schema.FindColumn(name)) return *column;
  throw NoSuchColumn(table, name);
}

Error NoSuchColumn(const OpenTable& table, const std::string& name) {
  return Error(ErrorCode::kNotFound,
               {.what = fmt::format("{} has no column {}", table.label, DisplayName(name)),
                .next = "add it with ALTER TABLE ... ADD COLUMN, or write WITH SCHEMA EVOLUTION"});
}

std::vector<std::string> ColumnNames(const std::vector<Field>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Field& column : columns) names.push_back(column.name);
  return names;
}

void RequireCount(std::size_t values, const std::vector<std::string>& columns, const OpenTable& table) {
  if (values == columns.size()) return;
  throw Error(
      ErrorCode::kInvalid,
      {.what = fmt::format("{} for {} of {}: {}", Counted(static_cast<std::int64_t>(values), "value"),
                           Counted(std::ssize(columns), "column"), table.label, fmt::join(columns, ", ")),
       .next = "list the columns that the values are for, or insert BY NAME"});
}

}  // namespace lochan::commands
