#include "engine/engine.h"

#include <fmt/format.h>

#include <filesystem>
#include <mutex>

#include "base/ids.h"
#include "duckdb/main/connection.hpp"
#include "duckdb/main/database.hpp"
#include "engine/duck/arrow_import.h"
#include "engine/duck/changes_function.h"
#include "engine/duck/chunk_batch.h"
#include "engine/duck/confinement.h"
#include "engine/duck/duck_connection.h"
#include "engine/duck/errors.h"
#include "engine/duck/lake_catalog.h"
#include "engine/duck/line_function.h"
#include "engine/duck/listed_scan.h"
#include "engine/duck/own_types.h"
#include "engine/duck/parquet_io.h"
#include "engine/duck/plan_guards.h"
#include "engine/duck/rule_functions.h"
#include "engine/duck/spark_meaning.h"
#include "engine/duck/spark_operators.h"
#include "engine/duck/split_query.h"
#include "engine/duck/store_file_system.h"
#include "engine/duck/store_function.h"
#include "engine/duck/table_scan.h"
#include "engine/duck/text_columns.h"
#include "engine/duck/tracer.h"
#include "engine/duck/transform_function.h"
#include "engine/duck/try_function.h"

namespace lochan::engine {
namespace {

// We use DuckDB's internal classes, whose layout holds for one release only.
constexpr std::string_view kDuckDbVersion = "v1.5.1";

duckdb::DuckDB OpenDatabase() {
  if (duckdb::DuckDB::LibraryVersion() != kDuckDbVersion) {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("Lochan needs DuckDB {} but found {}", kDuckDbVersion,
                                     duckdb::DuckDB::LibraryVersion()),
                 .next = "unset LD_LIBRARY_PATH, or install Lochan again"});
  }
  duckdb::DBConfig config;
  config.SetOptionByName("autoinstall_known_extensions", false);
  config.SetOptionByName("autoload_known_extensions", false);
  // Otherwise one internal error, which a damaged file can cause, would fail every later statement.
  config.SetOptionByName("disable_database_invalidation", true);
  // It would keep a buffer for each page of every local file. Remote ones have CachedFile.
  config.SetOptionByName("enable_external_file_cache", false);
  // DuckDB makes the folder when it first spills, and removes it at the end.
  config.SetOptionByName(
      "temp_directory",
      (std::filesystem::temp_directory_path() / ("lochan-" + IdSource().NewUuid())).string());
  return duckdb::DuckDB(nullptr, &config);
}

}  // namespace

struct Engine::State {
  explicit State(ObjectStore& object_store) : store(object_store), database(OpenDatabase()), utc(database) {
    duckdb::DatabaseInstance& instance = *database.instance;
    duckdb::DBConfig::GetConfig(instance).SetOption("TimeZone", "UTC");
    Tracer::Register(duckdb::DBConfig::GetConfig(instance));
    GuardPlans(duckdb::DBConfig::GetConfig(instance));
    RegisterStoreFileSystem(instance, store);
    RegisterTableScan(instance);
    RegisterShowFunction(instance);
    RegisterLineFunction(instance);
    RegisterChangesFunction(instance);
    RegisterCallerFunctions(instance);
    RegisterStoreFunction(instance);
    RegisterTryFunction(instance);
    RegisterOwnTypes(instance);
    RegisterRuleFunctions(instance);
    RegisterAverage(instance);
    RegisterSparkMeaning(instance);
    RegisterSparkOperators(instance);
    RegisterTransformFunction(instance);
    AttachLakeCatalog(utc);
    ReadBytesAsText(*utc.context);
    parquet = MakeParquetIo(instance);
  }

  ObjectStore& store;
  duckdb::DuckDB database;
  duckdb::Connection utc;
  std::unique_ptr<ParquetIo> parquet;
  std::once_flag guards;
};

Engine::Engine(ObjectStore& store) {
  try {
    state_ = std::make_unique<State>(store);
  } catch (const std::exception& exception) {
    throw FromDuckDb(exception);
  }
}

Engine::~Engine() = default;

ParquetIo& Engine::Parquet() { return *state_->parquet; }

void Engine::PrepareToConfine() {
  std::call_once(state_->guards, [&] { GuardFunctions(*duckdb::Connection(state_->database).context); });
}

std::vector<TextRow> Engine::AsText(const ArrowSchema& schema, const ArrowBatch& batch) {
  const duckdb::Connection connection(state_->database);
  duckdb::ClientContext& context = *connection.context;
  std::vector<TextRow> rows;
  context.RunFunctionInTransaction([&] {
    const ArrowColumns columns(context, schema);
    ArrowSlice slice(context, {batch, 0, batch->length}, {});
    duckdb::DataChunk chunk;
    chunk.Initialize(context, columns.types);
    for (; slice.Read(columns, chunk); chunk.Reset()) ChunkBatch(context, chunk).AppendTexts(rows);
  });
  return rows;
}

std::unique_ptr<Connection> Engine::Connect(Host& host) {
  return MakeConnection(*state_->utc.context, state_->store, host);
}

}  // namespace lochan::engine
