// Rows that a writer keeps beside a table, as Parquet files under TABLE/_lochan/. Columns go by position.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

struct SideFile {
  std::string name;  // What follows the table's id, which a conversion may change.
  std::int64_t bytes = 0;
  std::int64_t rows = 0;
};
using SideFiles = std::vector<SideFile>;

struct NewSideFiles {
  SideFiles files;
  std::unique_ptr<engine::RowWriter> writer;  // It takes them along, unless it is told to Keep them.
};

// Of TABLE/_lochan/ID-name.
std::string OwnLocation(const Table& table, const std::string& name);

// Their names start with `prefix`.
NewSideFiles WriteSideFiles(Context& context, const OpenTable& table, const std::string& prefix,
                            const sql::SqlText& rows);
// A name by which this statement's queries read them.
sql::SqlText LendSideFiles(Context& context, const OpenTable& table, const SideFiles& files,
                           std::vector<Field> columns);

}  // namespace lochan::commands
