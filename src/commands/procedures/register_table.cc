#include "commands/procedures/register_table.h"

#include <fmt/format.h>

#include <memory>

#include "commands/ddl/ddl.h"
#include "commands/listing.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

std::shared_ptr<Table> FindTable(const Context& context, const std::string& location) {
  for (const Format* format : context.formats.All()) {
    if (std::shared_ptr<Table> table = format->OpenByPath(location)) return table;
  }
  throw Error(ErrorCode::kNotFound, {.what = "there is no table at " + location,
                                     .next = "give a table's folder, or a file that ends in .metadata.json"});
}

// The rows of the data files, deleted ones included, as Spark reports them.
Cell RecordCount(const Snapshot& snapshot) {
  std::optional<std::int64_t> records = 0;
  snapshot.Scan({}, [&](const ScanTask& task) {
    records =
        records && task.file.record_count ? std::optional(*records + *task.file.record_count) : std::nullopt;
  });
  return CellOf(records);
}

}  // namespace

engine::ListedRelation RegisterTable(Context& context, const Arguments& arguments) {
  context.resolver.Require(Privilege::kCreate);
  context.gate.Own().RequireFiles(governance::Right::kReadFiles, arguments.String("metadata_file").value());
  const std::shared_ptr<Table> table =
      FindTable(context, NormalizeLocation(*arguments.String("metadata_file")));
  // Counted first, so that a table whose manifests cannot be read gets no name.
  const std::shared_ptr<const Snapshot> snapshot = table->Latest();
  Row counts(3);
  if (const std::optional<VersionId> version = snapshot->Version())
    counts = {{fmt::underlying(*version)}, RecordCount(*snapshot), {snapshot->Totals().files}};
  RegisterAs(context, arguments.TableName(), *table);
  return Listing(
      {Column("current_snapshot_id", TypeKind::kLong), Column("total_records_count", TypeKind::kLong),
       Column("total_data_files_count", TypeKind::kLong)},
      {counts});
}

}  // namespace lochan::commands
