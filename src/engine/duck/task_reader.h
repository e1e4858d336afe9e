// Fits DuckDB's Parquet reader to a scan task: matches the file's columns to the table's, fills in partition
// values and hidden columns, and leaves out deleted rows.
#pragma once

#include <cstdint>
#include <string>

#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "engine/scan_plan.h"

namespace lochan::engine {

class DeleteLoader;

// What the scans of one statement share.
struct ScanContext {
  // Casts from a file's types to the table's are bound here, so that stored instants, INT96 among them, do
  // not move with the session's time zone.
  duckdb::ClientContext& utc;
  const Cancellation& cancellation;
  DeleteLoader& deletes;
};

// What the list of files of a table in a query tells beyond them.
class QueriedFiles {
 public:
  virtual ~QueriedFiles() = default;

  // Not if they are read for a write, which often replaces them.
  virtual bool MayComeAgain() const = 0;
  virtual std::int64_t Bytes() const = 0;
};

duckdb::TableFunction FindTableFunction(duckdb::DatabaseInstance& database, const std::string& name);

// What the reader needs to open it.
duckdb::OpenFileInfo TaskFile(ScanSource& source, TaskPart part);

// Binds Parquet's own scan to `files`, which TaskFile made, with our reader in place of its default.
duckdb::unique_ptr<duckdb::FunctionData> BindTaskScan(duckdb::ClientContext& context,
                                                      const ScanContext& scans, ScanSource& source,
                                                      duckdb::shared_ptr<duckdb::MultiFileList> files);

}  // namespace lochan::engine
