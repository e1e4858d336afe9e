#include "commands/pipelines/spark/staging.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/amounts.h"
#include "base/parallel.h"
#include "base/process.h"
#include "base/text.h"
#include "datafile/summary.h"
#include "engine/task_snapshot.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

constexpr const char* kOwnerFile = "owner";
// For a run on another machine, of which we cannot tell whether it has ended.
constexpr std::int64_t kAbandonedAfterMs = 7 * kDayMs;
constexpr std::int64_t kFileBytes = 128 * kMebibyte;

// The owner's file goes last, so that a removal that is cut short is taken up again.
void Remove(ObjectStore& store, const std::string& folder) {
  const std::string owner = JoinLocation(folder, kOwnerFile);
  std::vector<std::string> files;
  store.ListAll(folder, [&](const ObjectInfo& file) {
    if (file.location != owner) files.push_back(file.location);
  });
  store.DeleteAll(files);
  store.Delete(owner);
}

}  // namespace

Staging::Staging(Context& context, const std::string& home)
    : context_(context),
      root_(JoinLocation(JoinLocation(home, kOwnFolder), "spark")),
      folder_(JoinLocation(root_, context.services.ids.NewUuid())) {
  RemoveAbandoned();
  store_.Put(JoinLocation(folder_, kOwnerFile), ProcessMark(), PutMode::kOverwrite);
}

Staging::~Staging() {
  try {
    Remove(store_, folder_);
    store_.RemoveEmptyFolders(folder_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next job removes it.
  }
}

void Staging::RemoveAbandoned() const {
  std::vector<std::string> folders;
  store_.ListFolders(root_, [&](const std::string& folder) { folders.push_back(folder); });
  for (const std::string& folder : folders) {
    const std::string owner = JoinLocation(folder, kOwnerFile);
    const std::optional<ObjectInfo> info = store_.Stat(owner);
    // With no owner, it is what a worker wrote after its job was given up.
    if (info && !HasEnded(store_.Get(owner).value_or("")) &&
        context_.services.clock.NowMs() - info->modified_ms < kAbandonedAfterMs)
      continue;
    bool has_files = info.has_value();
    if (!has_files)
      store_.List(folder, ListDepth::kDescendants, [&](const ObjectInfo&) { has_files = true; });
    if (!has_files || (!info && store_.Stat(owner))) continue;  // Another run is making it.
    Remove(store_, folder);
    store_.RemoveEmptyFolders(folder);
  }
}

StagedRows Staging::Put(const sql::SqlText& rows) {
  StagedRows staged{JoinLocation(folder_, fmt::format("input-{}", copies_++))};
  TableDefinition definition;
  std::vector<sql::SqlText> values;
  std::vector<sql::SqlText> nulls;
  for (Field& column : context_.engine.DescribeAsFields(rows)) {
    values.push_back(engine::StoreAs(sql::QuoteName(column.name), column));
    nulls.push_back(engine::StoreAs("NULL", column));
    definition.schema.AddColumn(std::move(column));
  }
  const auto new_location = [folder = staged.folder, &ids = context_.services.ids](const PartitionValues&) {
    return JoinLocation(folder, ids.NewUuid() + ".parquet");
  };
  const auto writer = context_.engine.NewWriter(definition, {.columns = definition.schema.columns,
                                                             .write_field_ids = false,
                                                             .compression = "snappy",
                                                             .target_file_bytes = kFileBytes,
                                                             .new_location = new_location});
  staged.is_empty = writer->Insert("SELECT " + Join(values, ", ") + " FROM (" + rows + ")") == 0;
  if (staged.is_empty) writer->Insert("SELECT " + Join(nulls, ", "));
  writer->Finish(engine::Survivors::kStay, engine::AllLeave);
  writer->Keep();
  return staged;
}

std::string Staging::ResultFolder() const { return JoinLocation(folder_, "result"); }

sql::SqlText Staging::LendResult(const std::string& label, std::int64_t rows) {
  std::vector<DataFile> files;
  const auto spec = std::make_shared<const PartitionSpec>();
  store_.List(ResultFolder(), ListDepth::kChildren, [&](const ObjectInfo& file) {
    if (file.location.ends_with(".parquet"))
      files.push_back({.location = file.location, .size_bytes = file.size_bytes, .spec = spec});
  });
  std::ranges::sort(files, {}, &DataFile::location);
  std::vector<ScanTask> tasks;
  std::int64_t found = 0;
  datafile::SummarizeAll(store_, files, CoreCount(), context_.cancellation,
                         [&](const datafile::FileSummary& summary, DataFile& file) {
                           file.record_count = summary.row_count;
                           found += summary.row_count;
                           tasks.push_back({.file = file});
                         });
  if (files.empty() || found != rows) {
    throw Error(ErrorCode::kIo,
                {.what = fmt::format("Spark wrote {}, but {} has {} with {}", Counted(rows, "row"),
                                     ResultFolder(), Counted(std::ssize(files), "file"), found),
                 .next = "keep the table in storage that all workers share with this machine"});
  }
  TableDefinition definition;
  for (Field& column : datafile::ReadFields(store_, files.front()))
    definition.schema.AddColumn(std::move(column));
  ColumnMapping mapping = MappingByName(definition.schema.columns);
  return context_.engine.Lend(engine::StoredRelation{
      label, engine::MakeTaskSnapshot(std::move(definition), std::move(mapping), std::move(tasks))});
}

}  // namespace lochan::commands
