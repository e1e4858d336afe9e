#include "commands/procedures/add_files/add_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "commands/commit_edit.h"
#include "commands/lineage/recorder.h"
#include "commands/listing.h"
#include "commands/procedures/add_files/hive_folder.h"
#include "commands/table_write.h"
#include "datafile/summary.h"
#include "storage/location.h"
#include "table/name_mapper.h"

namespace lochan::commands {
namespace {

constexpr std::array<std::pair<std::string_view, FileFormat>, 3> kFormats = {
    {{"parquet", FileFormat::kParquet}, {"orc", FileFormat::kOrc}, {"avro", FileFormat::kAvro}}};

FileFormat FormatOf(const sql::Name& source, const Resolver& resolver) {
  for (const auto& [name, format] : kFormats) {
    if (source.parts.size() == 2 && EqualsIgnoreCase(source.parts.front(), name)) return format;
  }
  throw Error(ErrorCode::kUnsupported, {.what = "source_table must be a folder of Parquet, ORC or Avro files",
                                        .where = resolver.Locate(source),
                                        .next = "write it as 'parquet.`/data/sales`', or with orc or avro"});
}

void RefuseDuplicates(const OpenTable& target, const std::vector<DataFile>& files) {
  std::unordered_set<std::string> locations;
  for (const DataFile& file : files) locations.insert(CanonicalLocation(file.location));
  target.snapshot->Scan({}, [&](const ScanTask& task) {
    if (!locations.contains(CanonicalLocation(task.file.location))) return;
    throw Error(
        ErrorCode::kAlreadyExists,
        {.what = fmt::format("{} has this file already", target.label),
         .where = task.file.location,
         .next = "choose new partitions with partition_filter, or pass check_duplicate_files => false "
                 "to add its rows a second time"});
  });
}

std::int64_t CountPartitions(const std::vector<DataFile>& files) {
  std::set<std::string_view> folders;
  for (const DataFile& file : files) folders.insert(ParentFolder(file.location));
  return std::ssize(folders);
}

}  // namespace

std::size_t Threads(const Arguments& arguments) {
  const std::optional<std::int64_t> parallelism = arguments.Long("parallelism");
  if (!parallelism) return CoreCount();
  if (*parallelism < 1) throw Error(ErrorCode::kInvalid, {.what = "parallelism must be 1 or more"});
  return static_cast<std::size_t>(*parallelism);
}

void FitAll(Context& context, std::span<DataFile> files, std::size_t threads, FileFit& fit) {
  datafile::SummarizeAll(
      context.services.store, files, threads, context.cancellation,
      [&](const datafile::FileSummary& summary, DataFile& file) { fit.Fit(summary, file); });
}

void WarnOfIgnored(Context& context, const FileFit& fit, const std::string& label) {
  if (fit.Ignored().empty()) return;
  context.sink.Warning(fmt::format("the files have columns that {} lacks, and does not show: {}", label,
                                   fmt::join(fit.Ignored(), ", ")));
}

engine::ListedRelation AddFiles(Context& context, const Arguments& arguments) {
  const OpenTable target = context.resolver.ResolveTable(arguments.TableName(), Privilege::kModify);
  const auto* mapper = dynamic_cast<const NameMapper*>(&target.table->GetFormat());
  if (mapper == nullptr) {
    throw Error(ErrorCode::kUnsupported, {.what = fmt::format("add_files is not supported for {} tables",
                                                              target.table->GetFormat().Name()),
                                          .next = "copy the rows with INSERT or COPY INTO"});
  }
  const TableDefinition& definition = target.snapshot->Definition();
  target.table->BeginWrite(*target.snapshot, definition);

  const sql::Name source = arguments.TableName("source_table");
  const FileFormat format = FormatOf(source, context.resolver);
  const std::string place = NormalizeLocation(source.parts.back());
  context.gate.Own().RequireFiles(governance::Right::kReadFiles, source.parts.back());
  // The other table's clean-ups would delete them.
  if (!IsWithin(place, target.table->Location())) context.catalog.RequireOutsideTables(place);
  Change change{
      .commit_id = {},
      .added = ListHiveFolder(context.services.store, place, definition, arguments.Map("partition_filter"))};
  for (DataFile& file : change.added) file.format = format;
  if (arguments.Boolean("check_duplicate_files").value_or(true)) {
    RefuseDuplicates(target, change.added);
    change.read.emplace();
  }

  FileFit fit(*target.snapshot);
  FitAll(context, change.added, Threads(arguments), fit);
  if (fit.Names() != target.snapshot->Mapping().names)
    mapper->SetNames(change.definition.emplace(definition), fit.Names());

  NoteBorrowed(context, target, place);
  ColumnMapping mapping = target.snapshot->Mapping();
  mapping.names = fit.Names();
  if (!change.added.empty()) {
    CommitChange(context, target, change, &mapping);
    Derivation sources(context);
    sources.Declare(governance::DatasetAt(place), definition.schema.columns);
    context.resolver.GetRecorder().NoteWrite(context, target, definition.schema, sources,
                                             context.services.clock.NowMs());
  }
  WarnOfIgnored(context, fit, target.label);
  return Listing(
      {Column("added_files_count", TypeKind::kLong), Column("changed_partition_count", TypeKind::kLong)},
      {{Cell{std::ssize(change.added)}, Cell{CountPartitions(change.added)}}});
}

}  // namespace lochan::commands
