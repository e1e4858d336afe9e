#include "commands/progress/side_files.h"

#include <fmt/format.h>

#include "base/amounts.h"
#include "engine/task_snapshot.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

constexpr std::int64_t kFileBytes = 512 * kMebibyte;

// Each file has them as c0, c1 and so on.
TableDefinition DefinitionOf(std::vector<Field> columns) {
  TableDefinition definition;
  for (Field& column : columns) {
    column.stored_name = fmt::format("c{}", definition.schema.columns.size());
    definition.schema.AddColumn(std::move(column));
  }
  return definition;
}

}  // namespace

std::string OwnLocation(const Table& table, const std::string& name) {
  return JoinLocation(table.Location(), fmt::format("{}/{}-{}", kOwnFolder, FolderName(table.Uuid()), name));
}

NewSideFiles WriteSideFiles(Context& context, const OpenTable& table, const std::string& prefix,
                            const sql::SqlText& rows) {
  std::vector<Field> columns = context.engine.DescribeAsFields(rows);
  std::vector<sql::SqlText> names;
  std::vector<sql::SqlText> values;
  for (Field& column : columns) {
    column.name = fmt::format("c{}", names.size());
    names.emplace_back(column.name);
    values.push_back(engine::StoreAs(column.name, column));
  }
  const TableDefinition definition = DefinitionOf(std::move(columns));
  const std::string start = OwnLocation(*table.table, "");
  const auto new_location = [start, prefix, &ids = context.services.ids](const PartitionValues& /*none*/) {
    return start + prefix + ids.NewUuid() + ".parquet";
  };
  NewSideFiles written{.writer = context.engine.NewWriter(definition, {.columns = definition.schema.columns,
                                                                       .write_field_ids = false,
                                                                       .compression = "snappy",
                                                                       .target_file_bytes = kFileBytes,
                                                                       .new_location = new_location})};
  written.writer->Insert("SELECT " + Join(values, ", ") + " FROM (" + rows + ") AS side(" +
                         Join(names, ", ") + ")");
  for (const DataFile& file : written.writer->Finish(engine::Survivors::kStay, engine::AllLeave).added)
    written.files.push_back({file.location.substr(start.size()), file.size_bytes, file.record_count.value()});
  return written;
}

sql::SqlText LendSideFiles(Context& context, const OpenTable& table, const SideFiles& files,
                           std::vector<Field> columns) {
  std::vector<ScanTask> tasks;
  tasks.reserve(files.size());
  for (const SideFile& file : files) {
    tasks.push_back({.file = DataFile{.location = OwnLocation(*table.table, file.name),
                                      .size_bytes = file.bytes,
                                      .record_count = file.rows,
                                      .spec = std::make_shared<const PartitionSpec>()}});
  }
  TableDefinition definition = DefinitionOf(std::move(columns));
  ColumnMapping mapping = MappingByName(definition.schema.columns);
  return context.engine.Lend(engine::StoredRelation{
      table.label, engine::MakeTaskSnapshot(std::move(definition), std::move(mapping), std::move(tasks))});
}

}  // namespace lochan::commands
