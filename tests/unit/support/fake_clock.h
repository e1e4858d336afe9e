// A clock that moves only when it is set or slept on. Thread-safe.
#pragma once

#include <atomic>
#include <cstdint>

#include "base/clock.h"

namespace lochan::testing {

class FakeClock final : public Clock {
 public:
  static constexpr std::int64_t kStartMs = 1'767'225'600'000;  // The start of 2026.

  explicit FakeClock(std::int64_t now_ms = kStartMs) : now_ms_(now_ms) {}

  std::int64_t NowMs() override { return now_ms_; }
  void SleepMs(std::int64_t duration_ms) override { now_ms_ += duration_ms; }

  void Set(std::int64_t now_ms) { now_ms_ = now_ms; }

 private:
  std::atomic<std::int64_t> now_ms_;
};

}  // namespace lochan::testing
