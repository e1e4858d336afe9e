// Writes a table's data files, a row group at a time, with DuckDB's Parquet writer or our FlatEncoder.
// Thread-safe.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "duckdb/common/types/column/column_data_collection.hpp"
#include "duckdb/function/copy_function.hpp"
#include "engine/duck/file_ending.h"
#include "engine/duck/flat_encoder.h"
#include "engine/duck/stamper.h"
#include "engine/duck/stats_collector.h"
#include "table/table.h"

namespace lochan::engine {

using RowGroup = duckdb::unique_ptr<duckdb::ColumnDataCollection>;

class FileFactory {
 public:
  // Nothing of it is left unless it is closed.
  class File {
   public:
    File(FileFactory& factory, const PartitionValues& partition);

    // Threads encode their row groups side by side.
    void Append(RowGroup rows);
    // Encodes them side by side, and keeps their order. A file that is given no others counts as sorted.
    void AppendSorted(std::vector<RowGroup> groups);
    // Or would be, with so many more row groups like the last one that any file got.
    bool IsFull(std::int64_t groups_to_come = 0) const;
    void Close();

   private:
    struct Encoded {
      duckdb::unique_ptr<duckdb::PreparedBatchData> pages;  // DuckDB's, or else `chunks`.
      std::vector<parquet::EncodedChunk> chunks;
      std::int64_t row_count = 0;
      StatsCollector stats;
      std::vector<PendingFilter> filters;
    };

    Encoded Encode(RowGroup rows);
    void Store(Encoded group);

    FileFactory& factory_;
    DataFile description_;
    std::optional<Stamper> stamper_;
    duckdb::unique_ptr<duckdb::GlobalFunctionData> writer_;
    FileEnding* ending_ = nullptr;  // Owned by `writer_`.
    std::atomic<std::int64_t> bytes_ =
        0;  // Those that DuckDB does not know of: filters, and our own row groups.
    std::mutex mutex_;
    StatsCollector stats_;
  };

  FileFactory(duckdb::ClientContext& context, const PartitionSpec& spec, WriteLayout layout);

  duckdb::ClientContext& Context() const { return context_; }
  const WriteLayout& Layout() const { return layout_; }
  // Whether a buffer with the layout's columns makes a whole row group.
  bool FillsRowGroup(const duckdb::ColumnDataCollection& rows) const;

  // These two are for when no file is being written.
  const std::vector<DataFile>& ClosedFiles() const { return closed_; }
  const std::vector<std::string>& LocationsUsed() const { return locations_; }

 private:
  duckdb::ClientContext& context_;
  const std::shared_ptr<const PartitionSpec> spec_;
  WriteLayout layout_;
  const std::vector<Field> file_columns_;
  const StoredForm form_;
  const std::int64_t row_group_bytes_;
  const std::optional<FlatEncoder> flat_;
  const duckdb::CopyFunction parquet_;
  duckdb::unique_ptr<duckdb::FunctionData> options_;
  std::atomic<std::int64_t> last_group_bytes_ = 0;
  std::mutex mutex_;
  std::vector<std::string> locations_;
  std::vector<DataFile> closed_;
};

}  // namespace lochan::engine
