// Gives a folder a name, and fixes its columns.
#include <fmt/format.h>

#include <algorithm>

#include "commands/ddl/declarations.h"
#include "commands/folders/folders.h"
#include "commands/folders/text_files.h"
#include "commands/table_write.h"
#include "formats/hive/discovery.h"
#include "table/transaction.h"

namespace lochan::commands {
namespace {

// Nothing could keep such a promise, since others write the files.
void RefusePromises(const sql::CreateTable& create) {
  const auto has_rule = [](const sql::FieldOptions& options) {
    return options.not_null || options.default_value;
  };
  const auto is_plain = [&](const sql::ColumnDefinition& column) {
    return !has_rule(column.options) && std::ranges::none_of(column.inner_options, has_rule) &&
           column.generated.empty() && !column.identity;
  };
  const auto is_column = [](const sql::PartitionTerm& term) {
    return term.transform == "identity" && term.column.parts.size() == 1;
  };
  if (std::ranges::all_of(create.columns, is_plain) && std::ranges::all_of(create.partitioning, is_column) &&
      create.checks.empty() && create.sort_order.empty() && create.clustering.empty() &&
      create.identifier_fields.empty())
    return;
  throw Error(
      ErrorCode::kUnsupported,
      {.what = "a folder of plain files has no constraints, defaults, sort order or partition transforms",
       .next = "give only the columns' names and types"});
}

}  // namespace

void RegisterFolder(Context& context, const sql::CreateTable& create, const hive::FolderFormat& format) {
  if (context.resolver.GetTransaction() != nullptr) throw NotInTransaction("registering a folder");
  if (!create.location || create.query || context.resolver.PathFormat(create.name) != nullptr) {
    throw Error(
        ErrorCode::kUnsupported,
        {.what = fmt::format("a new table in {} format is not supported", format.Name()),
         .next = "use ICEBERG, DELTA or HUDI; or write files with COPY ... TO, and name their folder with "
                 "LOCATION"});
  }
  RefusePromises(create);
  const TableName name = context.resolver.QualifyNew(create.name);
  const hive::Folder folder = format.FolderAt(*create.location);
  if (folder.IsText()) CheckTextOptions(create.properties);

  hive::Declared declared{.columns = DeclaredColumns(context, create.columns, format),
                          .options = create.properties};
  for (const sql::PartitionTerm& term : create.partitioning)
    declared.partition_columns.push_back(term.column.parts.front());
  std::optional<TableDefinition> definition =
      hive::Discover(folder, declared, hive::Extent::kWhole, context.cancellation);
  if (!definition) {
    throw Error(ErrorCode::kNotFound, {.what = "there are no files to take the columns from",
                                       .where = folder.location,
                                       .next = "correct the LOCATION, or give a column list"});
  }
  definition->comment = create.comment;
  // Counted first, so that a folder whose names do not fit the columns gets no name.
  const std::int64_t files = format.Open(folder.location, *definition)->Latest()->Totals().files;
  context.gate.Keep([&](const governance::Steward& steward) { steward.ClaimBrought(folder.location); });
  context.catalog.RegisterFolder(name, format, folder.location, *definition);
  context.sink.Outcome(fmt::format("registered {} folder {}, which has {}", format.Name(), name.ToString(),
                                   Counted(files, "file")));
}

void Run(Context& context, const sql::RepairTable& repair) {
  const OpenTable table = context.resolver.ResolveTable(repair.table, Privilege::kDescribe);
  context.sink.Outcome(table.label + " needs no repair: each statement finds its partitions anew");
}

}  // namespace lochan::commands
