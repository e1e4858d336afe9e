// Rows that wait to come back in the order of their cells. They are packed into less than half of the memory
// that DuckDB takes for them, which can spill to disk. Unlike a sort, it compares nothing. One thread at a
// time.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "duckdb/common/types/data_chunk.hpp"
#include "engine/duck/spillable_bytes.h"
#include "table/clustering.h"

namespace lochan::engine {

class BinnedRows {
 public:
  using Consumer = std::function<void(duckdb::DataChunk&)>;

  // Unless a column is nested.
  static bool CanHold(const duckdb::vector<duckdb::LogicalType>& types);

  BinnedRows(duckdb::ClientContext& context, duckdb::vector<duckdb::LogicalType> types);

  // `rows` is flat, and `places` has an entry for each of them.
  void Append(duckdb::DataChunk& rows, std::span<const duckdb::sel_t> selected,
              std::span<const Cells::Place> places);
  void Take(BinnedRows other);
  // Gives back their memory as it goes.
  void Drain(const Consumer& consume) &&;

 private:
  struct Pile {
    // Where a row of up to `bytes` goes. Then `used` must grow by its size.
    char* Room(duckdb::BufferManager& buffers, std::int32_t cell, std::size_t bytes);
    void Seal(duckdb::BufferManager& buffers);

    std::vector<SpillableBytes> blocks;
    std::string open;
    std::size_t used = 0;
    std::int32_t first_cell = std::numeric_limits<std::int32_t>::max();
    std::int32_t last_cell = 0;
  };

  void Drain(Pile pile, const Consumer& consume);
  void Unpack(std::string block, const Consumer& consume);

  duckdb::BufferManager* buffers_;
  duckdb::vector<duckdb::LogicalType> types_;
  std::vector<std::size_t> widths_;  // Zero for text.
  Pile pile_;
};

}  // namespace lochan::engine
