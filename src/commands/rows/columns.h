// Matches the names and values that a statement lists to a table's columns.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "commands/resolver.h"

namespace lochan::commands {

// A column, or a field inside struct columns, in any letter case. Null if there is none.
const Field* FindPath(const std::vector<Field>& columns, std::span<const std::string> path);

// Throws kNotFound, naming the table.
const Field& RequireColumn(const OpenTable& table, const Schema& schema, const std::string& name);
Error NoSuchColumn(const OpenTable& table, const std::string& name);

std::vector<std::string> ColumnNames(const std::vector<Field>& columns);

// Throws kInvalid unless there are as many values as columns.
void RequireCount(std::size_t values, const std::vector<std::string>& columns, const OpenTable& table);

}  // namespace lochan::commands
