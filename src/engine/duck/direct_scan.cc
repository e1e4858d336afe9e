#include "engine/duck/direct_scan.h"

#include <numeric>
#include <utility>

#include "duckdb/main/client_context.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/own_connection.h"
#include "engine/task_snapshot.h"

namespace lochan::engine {

void ScanDirectly(const ScanContext& scans, const DataFile& file, std::vector<Field> columns,
                  const ColumnMapping& mapping, const std::function<void(duckdb::DataChunk&)>& visit) {
  duckdb::vector<duckdb::column_t> wanted(columns.size());
  std::iota(wanted.begin(), wanted.end(), 0);
  ScanSource source(
      {file.location, MakeTaskSnapshot({.schema = Schema{std::move(columns)}}, mapping, {{file}})},
      Pruning::kOff);
  try {
    OwnConnection connection(*scans.utc.db);
    duckdb::ClientContext& context = connection.Client();
    const duckdb::vector<duckdb::OpenFileInfo> only = {TaskFile(source, source.Files({}).front())};
    const auto bound =
        BindTaskScan(context, scans, source, duckdb::make_shared_ptr<duckdb::SimpleMultiFileList>(only));
    const duckdb::TableFunction scan = FindTableFunction(*context.db, "parquet_scan");
    duckdb::TableFunctionInitInput init(bound.get(), wanted, {}, nullptr);
    const auto global = scan.init_global(context, init);
    const auto local = scan.init_local(connection.Execution(), init, global.get());
    duckdb::DataChunk rows;
    rows.Initialize(context, bound->Cast<duckdb::MultiFileBindData>().types);
    while (local) {
      scans.cancellation.ThrowIfRequested();
      rows.Reset();
      duckdb::TableFunctionInput input(bound.get(), local.get(), global.get());
      scan.function(context, input, rows);
      if (rows.size() == 0) break;
      visit(rows);
    }
  } catch (const std::exception& exception) {
    throw FromDuckDb(exception).At(file.location);
  }
}

}  // namespace lochan::engine
