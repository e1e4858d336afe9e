// Writes rows that come in order to files that keep it, each file starting where the last one ended. For one
// thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/duck/file_factory.h"

namespace lochan::engine {

class SortedFiles {
 public:
  // Borrows its arguments. Encodes up to `threads` row groups side by side.
  SortedFiles(FileFactory& files, const PartitionValues& partition, std::size_t threads)
      : files_(files), partition_(partition), threads_(threads) {}

  // `rows` has the layout's columns.
  void Append(duckdb::DataChunk& rows);
  void Finish();

 private:
  void WriteWaiting();

  FileFactory& files_;
  const PartitionValues& partition_;
  const std::size_t threads_;
  RowGroup filling_;
  std::vector<RowGroup> waiting_;
  std::int64_t waiting_bytes_ = 0;
  std::unique_ptr<FileFactory::File> file_;
};

}  // namespace lochan::engine
