#include "base/ids.h"

#include <fmt/format.h>

namespace lochan {
namespace {

std::mt19937_64 SeededByTheSystem() {
  std::random_device device;
  std::seed_seq seed{device(), device(), device(), device(), device(), device(), device(), device()};
  return std::mt19937_64(seed);
}

}  // namespace

IdSource::IdSource() : generator_(SeededByTheSystem()) {}

std::uint64_t IdSource::Next() {
  const std::scoped_lock lock(mutex_);
  return generator_();
}

std::string IdSource::NewUuid() {
  const std::uint64_t high = Next();
  const std::uint64_t low = Next();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, (high >> 16) & 0xffff, high & 0xfff,
                     0x8000 | (low >> 50), low & 0xffff'ffff'ffff);
}

}  // namespace lochan
