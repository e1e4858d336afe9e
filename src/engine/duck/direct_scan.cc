#include "engine/duck/direct_scan.h"

#include <numeric>
#include <utility>

#include "duckdb/main/client_context.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/hidden_columns.h"
#include "engine/duck/own_connection.h"
#include "engine/task_snapshot.h"

namespace lochan::engine {
namespace {

// `hidden` are BIGINTs, and follow `columns`.
void Scan(const ScanContext& scans, const ScanTask& task, std::vector<Field> columns,
          const std::vector<duckdb::column_t>& hidden, const ColumnMapping& mapping,
          const std::function<void(duckdb::DataChunk&)>& visit) {
  duckdb::vector<duckdb::column_t> wanted(columns.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  wanted.insert(wanted.end(), hidden.begin(), hidden.end());
  ScanSource source(
      {task.file.location, MakeTaskSnapshot({.schema = Schema{std::move(columns)}}, mapping, {task})},
      Pruning::kOff);
  try {
    OwnConnection connection(*scans.utc.db);
    duckdb::ClientContext& context = connection.Client();
    duckdb::vector<duckdb::OpenFileInfo> files;
    for (const TaskPart& part : source.PartsOf(source.Files({}))) files.push_back(TaskFile(source, part));
    const auto bound =
        BindTaskScan(context, scans, source, duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(files));
    const duckdb::TableFunction scan = FindTableFunction(*context.db, "parquet_scan");
    duckdb::TableFunctionInitInput init(bound.get(), wanted, {}, nullptr);
    const auto global = scan.init_global(context, init);
    const auto local = scan.init_local(connection.Execution(), init, global.get());
    duckdb::vector<duckdb::LogicalType> types = bound->Cast<duckdb::MultiFileBindData>().types;
    types.resize(wanted.size(), duckdb::LogicalType::BIGINT);
    duckdb::DataChunk rows;
    rows.Initialize(context, types);
    while (local) {
      scans.cancellation.ThrowIfRequested();
      rows.Reset();
      duckdb::TableFunctionInput input(bound.get(), local.get(), global.get());
      scan.function(context, input, rows);
      if (rows.size() == 0) break;
      visit(rows);
    }
  } catch (const std::exception& exception) {
    throw FromDuckDb(exception).At(task.file.location);
  }
}

}  // namespace

void ScanDirectly(const ScanContext& scans, const DataFile& file, std::vector<Field> columns,
                  const ColumnMapping& mapping, const std::function<void(duckdb::DataChunk&)>& visit) {
  Scan(scans, {file}, std::move(columns), {}, mapping, visit);
}

void ScanWithPositions(const ScanContext& scans, const ScanTask& task, std::vector<Field> columns,
                       const ColumnMapping& mapping,
                       const std::function<void(duckdb::DataChunk&, std::int64_t* positions)>& visit) {
  Scan(scans, task, std::move(columns), {kPositionColumnId}, mapping, [&](duckdb::DataChunk& rows) {
    rows.Flatten();
    visit(rows, duckdb::FlatVector::GetData<std::int64_t>(rows.data.back()));
  });
}

}  // namespace lochan::engine
