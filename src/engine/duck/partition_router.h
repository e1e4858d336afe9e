// Sends rows to the files of their partitions, in bounded memory and with one run of files for each
// partition.
//
// The first partitions that are seen get a file each, and every thread fills row groups for them. Rows of
// later partitions are set aside by hash, in buffers that spill to disk. At the end each of those buffers
// goes through a router of its own, so the number of open files stays bounded however many partitions there
// are. If the table has a sort order, each partition is sorted at the end, and only then written. If the
// layout has Cells, each of their files counts as a partition, with its rows in the order of their cells.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "base/cancellation.h"
#include "engine/duck/file_factory.h"
#include "engine/duck/query_runner.h"
#include "engine/duck/row_sorter.h"

namespace lochan::engine {

class PartitionRouter {
 public:
  // Borrows its arguments. `depth` is the number of routers that set the rows aside before this one.
  PartitionRouter(FileFactory& files, const TableDefinition& definition, const Cancellation& cancellation,
                  int depth = 0);
  ~PartitionRouter();

  // For one thread, to take rows with the table's columns. Thread-safe.
  std::unique_ptr<ChunkConsumer> NewConsumer();
  // Closes all files. Every consumer must have finished.
  void Finish(std::size_t threads);

 private:
  static constexpr std::size_t kMaxOpenPartitions = 64;
  static constexpr std::size_t kSpillBuffers = 32;

  class Consumer;
  class Partition;

  // Null if the partition is not open, and no more may be.
  Partition* Open(const PartitionValues& values, const std::string& key);
  void SetAside(std::size_t buffer, duckdb::ColumnDataCollection& rows);
  void Replay(RowGroup rows) const;

  FileFactory& files_;
  const TableDefinition& definition_;
  const Cancellation& cancellation_;
  const int depth_;
  const bool bins_;                                // Whether rows wait as BinnedRows.
  const std::unique_ptr<const RowSorter> sorter_;  // Null if files are not sorted.
  std::mutex mutex_;
  std::unordered_map<std::string, std::unique_ptr<Partition>> partitions_;
  std::array<RowGroup, kSpillBuffers> set_aside_;
};

}  // namespace lochan::engine
