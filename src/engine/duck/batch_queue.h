// Between the threads of a query and its reader. It puts their batches in order, and pauses them when it is
// full. Thread-safe.
//
// DuckDB numbers the stretches of an ordered result, and one thread works on each. The batches of a stretch
// are due once no thread works on an earlier one. In a result with no order, every stretch is number 0.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

#include "duckdb/parallel/interrupt.hpp"
#include "engine/duck/arrow_export.h"

namespace lochan::engine {

class BatchQueue {
 public:
  explicit BatchQueue(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  void Push(duckdb::idx_t stretch, SizedBatch batch);
  // No thread works on a stretch before this one.
  void Advance(duckdb::idx_t stretch);
  // Returns true, and calls `task` back later, if there is no room for more of this stretch.
  bool Pause(duckdb::idx_t stretch, const duckdb::InterruptState& task);

  // Null if none is due.
  ArrowBatch Pop();
  std::size_t DueBytes();
  // Returns when a batch comes due, or after a moment.
  void Wait();

 private:
  void Resume(std::unique_lock<std::mutex> lock);

  const std::size_t max_bytes_;
  std::mutex mutex_;
  std::condition_variable came_due_;
  duckdb::idx_t first_stretch_ = 0;
  std::deque<SizedBatch> due_;
  std::multimap<duckdb::idx_t, SizedBatch> early_;
  std::size_t due_bytes_ = 0;
  std::size_t early_bytes_ = 0;
  std::vector<duckdb::InterruptState> paused_;
};

}  // namespace lochan::engine
