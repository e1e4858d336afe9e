#include "engine/duck/batch_queue.h"

#include <chrono>
#include <utility>

namespace lochan::engine {

void BatchQueue::Push(duckdb::idx_t stretch, SizedBatch batch) {
  const std::scoped_lock lock(mutex_);
  if (stretch > first_stretch_) {
    early_bytes_ += batch.bytes;
    early_.emplace(stretch, std::move(batch));
    return;
  }
  due_bytes_ += batch.bytes;
  due_.push_back(std::move(batch));
  came_due_.notify_one();
}

void BatchQueue::Advance(duckdb::idx_t stretch) {
  std::unique_lock lock(mutex_);
  if (stretch <= first_stretch_) return;
  first_stretch_ = stretch;
  while (!early_.empty() && early_.begin()->first <= stretch) {
    const SizedBatch& batch = due_.emplace_back(std::move(early_.extract(early_.begin()).mapped()));
    early_bytes_ -= batch.bytes;
    due_bytes_ += batch.bytes;
  }
  came_due_.notify_one();
  Resume(std::move(lock));
}

// Early batches never pause the thread that they wait for.
bool BatchQueue::Pause(duckdb::idx_t stretch, const duckdb::InterruptState& task) {
  const std::scoped_lock lock(mutex_);
  if (due_bytes_ + (stretch > first_stretch_ ? early_bytes_ : 0) < max_bytes_) return false;
  paused_.push_back(task);
  return true;
}

ArrowBatch BatchQueue::Pop() {
  std::unique_lock lock(mutex_);
  if (due_.empty()) return nullptr;
  SizedBatch first = std::move(due_.front());
  due_.pop_front();
  due_bytes_ -= first.bytes;
  Resume(std::move(lock));
  return std::move(first.batch);
}

std::size_t BatchQueue::DueBytes() {
  const std::scoped_lock lock(mutex_);
  return due_bytes_;
}

void BatchQueue::Wait() {
  std::unique_lock lock(mutex_);
  came_due_.wait_for(lock, std::chrono::microseconds(200));
}

// A call back waits for its task to have paused, so it is made without the lock.
void BatchQueue::Resume(std::unique_lock<std::mutex> lock) {
  const std::vector<duckdb::InterruptState> tasks = std::exchange(paused_, {});
  lock.unlock();
  for (const duckdb::InterruptState& task : tasks) task.Callback();
}

}  // namespace lochan::engine
