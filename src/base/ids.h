// Random numbers and UUIDs, which tests can repeat from a seed. Thread-safe.
#pragma once

#include <cstdint>
#include <mutex>
#include <random>
#include <string>

namespace lochan {

class IdSource {
 public:
  IdSource();
  explicit IdSource(std::uint64_t seed) : generator_(seed) {}

  std::uint64_t Next();
  // A version 4 UUID in its usual lower-case spelling.
  std::string NewUuid();

 private:
  std::mutex mutex_;
  std::mt19937_64 generator_;
};

}  // namespace lochan
