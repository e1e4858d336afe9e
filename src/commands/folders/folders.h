// Statements on folders of plain files.
#pragma once

#include <optional>

#include "commands/context.h"
#include "commands/procedures/arguments.h"

namespace lochan::commands {

// CREATE TABLE ... USING PARQUET LOCATION, and its like.
void RegisterFolder(Context& context, const sql::CreateTable& create, const hive::FolderFormat& format);
void Run(Context& context, const sql::RepairTable& repair);

void Run(Context& context, const sql::ConvertTable& convert);
// CALL migrate.
engine::ListedRelation Migrate(Context& context, const Arguments& arguments);

// A row for each column of each row group. Nullopt unless the name is that of one Parquet file.
std::optional<engine::ListedRelation> DescribeParquetFile(Context& context, const sql::Name& name);

}  // namespace lochan::commands
