// The names under which a table stores the columns of files. Pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/format.h"

namespace lochan::commands::load {

// With `_` for each run of spaces, `,;{}()=` and line ends, which Delta forbids: `Unit Price` gives
// Unit_Price.
std::string PortableName(std::string_view name);
// Names with one key are one column: they may differ in letter case, padding and punctuation.
std::string ColumnKey(std::string_view name);
// The field with exactly that name, or else with its key. Null if there is none.
const Field* FindByKey(const std::vector<Field>& fields, std::string_view name);

// Gives each field, at any depth, the name that it has in `existing`. A new one that `format` does not allow
// gets one that it does, with the same ColumnKey. With no format, a new one keeps its name.
void Respell(std::vector<Field>& fields, const std::vector<Field>& existing, const Format* format);

// SQL for `value`, which is of the type `from`, as a value of `to`. The two differ only in fields' names.
std::string Renamed(const std::string& value, const Type& from, const Type& to);

}  // namespace lochan::commands::load
