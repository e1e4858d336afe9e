// Makes a table of a folder where it lies, from its files' footers, in one commit.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "commands/commit_edit.h"
#include "commands/ddl/ddl.h"
#include "commands/ddl/declarations.h"
#include "commands/folders/folders.h"
#include "commands/listing.h"
#include "commands/mirrors/convert_table.h"
#include "commands/new_table.h"
#include "commands/procedures/add_files/add_files.h"
#include "commands/table_write.h"
#include "formats/hive/discovery.h"
#include "formats/hive/folder_snapshot.h"
#include "table/name_mapper.h"

namespace lochan::commands {
namespace {

struct Source {
  hive::Folder folder;
  std::optional<OpenTable> registered = {};
};

struct Request {
  const Format& format;
  std::vector<Field> partition_columns = {};
  Properties properties = {};
  bool takes_statistics = true;
  std::size_t threads = CoreCount();
};

// A conversion takes over files as they lie, whoever else uses them.
void RequireConverter(Context& context) {
  context.resolver.Require(Privilege::kCreate);
  context.gate.Own().RequireAdmin("converting in place");
}

void Bequeath(Context& context, const Source& source, Table& heir) {
  context.gate.Keep([&](const governance::Steward& steward) {
    steward.Bequeath(source.registered.value().name.value(), heir.Uuid(), *heir.Latest());
  });
}

// Nullopt if it is a table of the wanted format already.
std::optional<Source> FindSource(Context& context, const sql::Name& name, const Format& wanted) {
  RequireConverter(context);
  const Format* format = context.resolver.PathFormat(name);
  std::optional<OpenTable> table;
  if (format == nullptr || !format->IsPlainFolder()) {
    table = context.resolver.ResolveTable(name, Privilege::kSelect);
    format = &table->table->GetFormat();
  }
  if (format == &wanted) return std::nullopt;
  if (const auto* plain = dynamic_cast<const hive::FolderFormat*>(format)) {
    hive::Folder folder = plain->FolderAt(table ? table->table->Location() : name.parts.back());
    const bool takes_any = dynamic_cast<const NameMapper*>(&wanted) != nullptr;
    if (folder.format == FileFormat::kParquet || (takes_any && !folder.IsText()))
      return Source{std::move(folder), std::move(table)};
  }
  throw Error(
      ErrorCode::kUnsupported,
      {.what = fmt::format("converting {} to {} in place is not supported", format->Name(), wanted.Name()),
       .where = context.resolver.Locate(name),
       .next = "copy the rows with CREATE TABLE ... AS SELECT, or for a table use CONVERT TO"});
}

// And not a folder of plain files.
bool IsTable(Context& context, const sql::Name& name) {
  RequireConverter(context);
  const Format* format = context.resolver.PathFormat(name);
  if (format == nullptr) format = &context.resolver.ResolveTable(name, Privilege::kSelect).table->GetFormat();
  return !format->IsPlainFolder();
}

TableDefinition Define(Context& context, const Source& source, const Request& request) {
  hive::Declared declared{.columns = request.partition_columns};
  for (const Field& column : request.partition_columns) declared.partition_columns.push_back(column.name);
  TableDefinition definition;
  if (source.registered) {
    const TableDefinition& registered = source.registered->snapshot->Definition();
    const Schema given{.columns = std::exchange(declared.columns, registered.schema.columns)};
    for (Field& column : declared.columns) {
      if (const Field* retyped = given.FindColumn(column.name)) column.type = retyped->type;
    }
    if (declared.partition_columns.empty()) {
      for (const PartitionField& field : registered.partitioning)
        declared.partition_columns.push_back(field.name);
    }
    definition.properties = registered.properties;
    definition.comment = registered.comment;
  }
  const std::optional<TableDefinition> found =
      hive::Discover(source.folder, declared, hive::Extent::kWhole, context.cancellation);
  if (!found)
    throw Error(ErrorCode::kNotFound,
                {.what = "there are no files to convert", .where = source.folder.location});

  Schema& schema = definition.schema;
  for (const Field& column : found->schema.columns) AddStoredColumn(schema, column, request.format);
  for (const PartitionField& field : found->partitioning)
    definition.partitioning.push_back(MakePartitionField(schema, schema.FindColumn(field.name)->id, {}));
  ApplyProperties(definition, request.properties);
  return definition;
}

// Files that were written already have no name for a field but its own.
void KeepStoredNames(std::vector<Field>& fields) {
  for (Field& field : fields) {
    if (!field.stored_name.empty()) field.stored_name = field.name;
    KeepStoredNames(field.type.children);
  }
}

Properties ParametersOf(const Change& change, const Request& request) {
  std::vector<std::string> names;
  for (const PartitionField& field : change.definition->partitioning)
    names.push_back(fmt::format("{:?}", field.name));
  return {{"numFiles", std::to_string(change.added.size())},
          {"partitionedBy", fmt::format("[{}]", fmt::join(names, ","))},
          {"collectStats", request.takes_statistics ? "true" : "false"},
          {"sourceFormat", "parquet"}};
}

// Returns the number of files.
std::int64_t CommitFiles(Context& context, const Source& source, const Request& request,
                         const OpenTable& target) {
  Change change{.operation = Operation::kCreate,
                .commit_id = {},
                .definition = target.snapshot->Definition(),
                .statement = "CONVERT"};
  TableDefinition& definition = *change.definition;
  request.format.Complete(nullptr, definition);
  KeepStoredNames(definition.schema.columns);
  target.table->BeginWrite(*target.snapshot, definition);

  const std::shared_ptr<const Snapshot> files = hive::MakeFolderSnapshot(source.folder, definition);
  files->Scan({}, [&](ScanTask task) {
    task.file.key.clear();
    change.added.push_back(std::move(task.file));
  });
  const auto* mapper = dynamic_cast<const NameMapper*>(&request.format);
  FileFit fit(mapper != nullptr ? *target.snapshot : *files);
  FitAll(context, change.added, request.threads, fit);
  if (mapper != nullptr) mapper->SetNames(definition, fit.Names());
  if (!request.takes_statistics) {
    for (DataFile& file : change.added) file.stats.clear();
  }
  change.parameters = ParametersOf(change, request);

  const std::int64_t count = std::ssize(change.added);
  CommitChange(context, target, std::move(change));
  WarnOfIgnored(context, fit, target.label);
  return count;
}

std::int64_t Convert(Context& context, const Source& source, const Request& request) {
  const Format& format = request.format;
  const std::string& location = source.folder.location;
  if (context.services.store.Stat(location)) {
    throw Error(
        ErrorCode::kInvalid,
        {.what = "only a folder can become a table", .where = location, .next = "name the file's folder"});
  }
  context.catalog.RequireOutsideTables(location);
  const TableDefinition definition = Define(context, source, request);
  const auto commit = [&](const std::string& label, const std::shared_ptr<Table>& staged) {
    return CommitFiles(context, source, request,
                       {.label = label, .table = staged, .snapshot = staged->Latest()});
  };
  if (source.registered) {
    const auto staged =
        context.catalog.StageTable(source.registered->name.value(), format, definition, location);
    Bequeath(context, source, *staged);
    return commit(source.registered->label, staged);
  }
  if (!format.NeedsCatalog())
    return commit(PathLabel(format, location), format.StageByPath(location, definition));
  // The table has a name for as long as its commit takes.
  const TableName passing{std::string(kDefaultNamespace), "converted_" + context.services.ids.NewUuid()};
  const std::int64_t count =
      commit(PathLabel(format, location), context.catalog.StageTable(passing, format, definition, location));
  context.catalog.Drop(passing);
  return count;
}

}  // namespace

void Run(Context& context, const sql::ConvertTable& convert) {
  const Format& format = ChooseFormat(context, convert.format);
  if (IsTable(context, convert.source)) return ConvertTable(context, convert, format);
  const std::optional<Source> source = FindSource(context, convert.source, format);
  const std::shared_ptr<Table> converted = format.OpenByPath(source.value().folder.location);
  // It was converted by its path, or by a run that ended before the name had passed to the table.
  if (converted && source->registered) {
    Bequeath(context, *source, *converted);
    return RegisterAs(context, convert.source, *converted);
  }
  if (converted) {
    return context.sink.Outcome(
        fmt::format("{} is a table in {} format already", convert.source.parts.back(), format.Name()));
  }
  const std::int64_t files =
      Convert(context, *source,
              {.format = format,
               .partition_columns = DeclaredColumns(context, convert.partitioning, format),
               .takes_statistics = convert.takes_statistics});
  context.sink.Outcome(fmt::format(
      "converted {} to the {} table {}", Counted(files, "file"), format.Name(),
      source->registered ? source->registered->label : PathLabel(format, source->folder.location)));
}

engine::ListedRelation Migrate(Context& context, const Arguments& arguments) {
  if (arguments.Has("backup_table_name")) {
    throw Error(ErrorCode::kUnsupported, {.what = "migrate keeps no backup table, since it changes no file",
                                          .next = "leave out backup_table_name"});
  }
  const Format& format = context.formats.iceberg;
  const std::optional<Source> source = FindSource(context, arguments.TableName(), format);
  if (!source) throw Error(ErrorCode::kInvalid, {.what = "the table is an Iceberg table already"});
  const std::int64_t files =
      Convert(context, *source,
              {.format = format, .properties = arguments.Map("properties"), .threads = Threads(arguments)});
  return Listing({Column("migrated_files_count", TypeKind::kLong)}, {{Cell{files}}});
}

}  // namespace lochan::commands
