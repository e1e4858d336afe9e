// Time, behind an interface so that tests can set it. Implementations are thread-safe.
#pragma once

#include <cstdint>

namespace lochan {

class Clock {
 public:
  virtual ~Clock() = default;

  // Milliseconds since 1970, UTC. May go backwards.
  virtual std::int64_t NowMs() = 0;
  virtual void SleepMs(std::int64_t duration_ms) = 0;
};

class SystemClock final : public Clock {
 public:
  std::int64_t NowMs() override;
  void SleepMs(std::int64_t duration_ms) override;
};

}  // namespace lochan
