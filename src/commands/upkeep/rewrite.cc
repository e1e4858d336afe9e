#include "commands/upkeep/rewrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "commands/count_rows.h"
#include "commands/table_write.h"
#include "engine/task_snapshot.h"
#include "table/clustering.h"
#include "table/compaction.h"
#include "table/expiry.h"
#include "table/file_groups.h"

namespace lochan::commands {
namespace {

// Files then differ from their share of the rows by about 2%.
constexpr std::int64_t kSampledRowsPerFile = 2'500;
constexpr std::int64_t kMinSampledRows = 50'000;
constexpr std::int64_t kMaxSampledRows = 400'000;
// A row group is then made of a few neighbours.
constexpr std::int64_t kRowsPerCell = 30'000;
constexpr std::int64_t kMinSampledRowsPerCell = 16;

sql::SqlText SampledValue(const Schema& schema, FieldId id) {
  std::vector<sql::SqlText> steps = {"source"};
  for (const Field* step : schema.PathTo(id)) steps.emplace_back(sql::QuoteName(step->name));
  const TypeKind kind = schema.FindField(id)->type.kind;
  const bool may_be_long = kind == TypeKind::kString || kind == TypeKind::kBinary;
  return Join(steps, ".") + (may_be_long ? fmt::format("[1:{}]", kClusteredBoundLength) : "");
}

std::shared_ptr<const Cells> FindCells(Context& context, const Schema& schema, const sql::SqlText& source,
                                       const std::vector<FieldId>& columns, std::int64_t files) {
  const std::int64_t rows = CountRows(context, "FROM " + source);
  const std::int64_t wanted = std::clamp(files * kSampledRowsPerFile, kMinSampledRows, kMaxSampledRows);
  const std::int64_t cells = std::clamp<std::int64_t>(
      rows / files / kRowsPerCell, 1, std::max<std::int64_t>(1, wanted / files / kMinSampledRowsPerCell));
  std::vector<std::vector<Value>> sample;
  if (files * cells > 1) {
    std::vector<sql::SqlText> values;
    values.reserve(columns.size());
    for (const FieldId id : columns) values.push_back(SampledValue(schema, id));
    sample = context.engine.FetchValues("SELECT " + Join(values, ", ") + " FROM " + source +
                                        fmt::format(" AS source WHERE hash(({} << 40) + {}) % {} = 0",
                                                    engine::kFileColumn, engine::kPositionColumn,
                                                    (rows / wanted) + 1));
  }
  return std::make_shared<const Cells>(columns, sample, files, cells);
}

// The old files are about to become garbage, so this is the last chance to see that rows would be lost.
void CheckRowCount(Context& context, const OpenTable& table, const CompactionJob& job,
                   const std::vector<DataFile>& files) {
  std::int64_t expected = 0;
  for (const ScanTask& task : job.tasks) {
    const std::optional<std::int64_t> rows = task.ExactRowCount();
    if (!rows) return;
    expected += *rows;
  }
  std::int64_t written = 0;
  for (const DataFile& file : files) written += file.record_count.value();
  if (written == expected) return;
  DiscardFiles(files, context.services.store);
  throw Error(ErrorCode::kCorrupt, {.what = fmt::format("some files of {} gave {}, and its metadata says {}",
                                                        table.label, Counted(written, "row"), expected),
                                    .next = "nothing was changed; `lochan verify --deep` names the files"});
}

}  // namespace

void RequireVersions(const OpenTable& table, std::string_view job) {
  if (ExpiryOf(*table.table) != nullptr) return;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("{} is not supported for {}, a folder of plain files", job, table.label),
               .next = "CONVERT TO DELTA or ICEBERG makes it a table"});
}

sql::SqlText LendTasks(Context& context, const std::string& label, const Snapshot& columns,
                       std::vector<ScanTask> tasks) {
  return context.engine.Lend(engine::StoredRelation{
      label, engine::MakeTaskSnapshot(columns.Definition(), columns.Mapping(), std::move(tasks))});
}

WriteLayout RewriteLayout(Table& table, const Snapshot& base) {
  WriteLayout layout = table.BeginWrite(base, base.Definition());
  if (!ShowsLineage(base, base.Definition().schema)) layout.lineage.clear();
  layout.new_feed_location = nullptr;
  return layout;
}

std::vector<DataFile> CopyRows(Context& context, const TableDefinition& definition, WriteLayout layout,
                               const sql::SqlText& source) {
  sql::SqlText query = "SELECT *";
  for (const Field& hidden : layout.lineage) query += ", " + hidden.name;
  const std::unique_ptr<engine::RowWriter> writer = context.engine.NewWriter(definition, std::move(layout));
  writer->Insert(query + " FROM " + source);
  std::vector<DataFile> files = writer->Finish(engine::Survivors::kCopy, engine::AllLeave).added;
  writer->Keep();
  return files;
}

std::vector<DataFile> RewriteJob(Context& context, const OpenTable& table, const Snapshot& base,
                                 const CompactionJob& job, const CompactionRules& rules) {
  context.engine.EndStatement();  // It holds the deletes of the last job.
  const sql::SqlText source = LendTasks(context, table.label, base, job.tasks);
  TableDefinition definition = base.Definition();
  if (rules.sort_order) definition.sort_order = *rules.sort_order;
  WriteLayout layout = RewriteLayout(*table.table, base);
  layout.target_file_bytes = rules.target_bytes;
  if (!job.clustering.empty()) {
    if (layout.groups && layout.groups->Keys().buckets > 0) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = fmt::format("{} has a bucket index, so its rows cannot be clustered", table.label),
                   .next = "run OPTIMIZE without ZORDER BY or CLUSTER BY"});
    }
    // Each new partition would have a file for every box. With one box, files end along the order of its
    // cells.
    const bool spreads =
        !definition.partitioning.empty() && std::ranges::any_of(job.tasks, [&](const auto& task) {
          return *task.file.spec != definition.partitioning;
        });
    layout.cells = FindCells(context, definition.schema, source, job.clustering,
                             spreads ? 1 : job.Files(rules.target_bytes));
    // A box is one file, unless its rows are wide, or too many of them are alike for it to be cut.
    if (!spreads) layout.target_file_bytes += std::min(rules.target_bytes / 2, job.bytes);
    MarkAsClustered(layout, job.clustering);
  }
  std::vector<DataFile> files = CopyRows(context, definition, std::move(layout), source);
  CheckRowCount(context, table, job, files);
  for (DataFile& file : files)
    file.is_sorted &= job.clustering.empty() && definition.sort_order == base.Definition().sort_order;
  return files;
}

}  // namespace lochan::commands
