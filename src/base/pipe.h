// Lets the making of some items and their use go on side by side.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace lochan {

// `produce` runs on another thread, and hands items to its argument, which waits if it is a few ahead.
// `consume` gets them in order, on this thread. An exception from either ends both, and is thrown here.
// `produce` must let those of its argument pass.
template <typename T>
void Pipe(const std::function<void(const std::function<void(T)>&)>& produce,
          const std::function<void(T)>& consume) {
  constexpr std::size_t kMaxWaiting = 4;
  struct Unwanted : std::exception {};
  std::mutex mutex;
  std::condition_variable_any changed;
  std::deque<T> waiting;
  bool has_ended = false;
  std::exception_ptr failure;
  const std::jthread producer([&](const std::stop_token& stop) {
    try {
      produce([&](T item) {
        std::unique_lock lock(mutex);
        changed.wait(lock, stop, [&] { return waiting.size() < kMaxWaiting; });
        if (stop.stop_requested()) throw Unwanted();
        waiting.push_back(std::move(item));
        changed.notify_one();
      });
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex);
    has_ended = true;
    changed.notify_one();
  });
  while (true) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return has_ended || !waiting.empty(); });
    if (waiting.empty()) break;
    T item = std::move(waiting.front());
    waiting.pop_front();
    lock.unlock();
    changed.notify_one();
    consume(std::move(item));
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace lochan
