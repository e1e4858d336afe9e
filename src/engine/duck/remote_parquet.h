// A table's Parquet file on a remote store, while it is being scanned. DuckDB would ask for one piece at a
// time, and wait for each. Here the first read in a row group fetches all its wanted columns at once, and a
// scan that goes on to the next has further ones fetched ahead of it. Thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "datafile/summary.h"
#include "engine/duck/cached_file.h"

namespace lochan::engine {

class RemoteParquet final : public ObjectReader {
 public:
  // Starts to fetch the footer.
  RemoteParquet(duckdb::DatabaseInstance& database, ObjectStore& store, const ObjectInfo& object);

  // Some of the file's top-level columns. The wanted parts of nested ones show as they are read.
  void Expect(const std::vector<std::size_t>& columns);
  void ReadAt(std::int64_t offset, std::span<char> buffer) override;

 private:
  void NoteRead(std::int64_t offset);
  void FetchFrom(std::size_t row_group);

  const std::int64_t size_bytes_;
  CachedFile file_;
  std::mutex mutex_;
  std::optional<datafile::ChunkMap> map_;
  std::set<std::size_t> leaves_;
  std::set<std::size_t> begun_row_groups_;
  std::int64_t bytes_ahead_ = 0;
};

}  // namespace lochan::engine
