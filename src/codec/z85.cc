#include "codec/z85.h"

#include <cstdint>
#include <limits>

namespace lochan {
namespace {

constexpr std::string_view kDigits =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
constexpr std::size_t kGroupBytes = 4;
constexpr std::size_t kGroupDigits = 5;

}  // namespace

std::string ToZ85(std::string_view bytes) {
  std::string text;
  for (; !bytes.empty(); bytes.remove_prefix(kGroupBytes)) {
    std::uint32_t word = 0;
    for (const char byte : bytes.substr(0, kGroupBytes))
      word = (word << 8U) | static_cast<unsigned char>(byte);
    const std::size_t start = text.size();
    for (std::size_t i = 0; i < kGroupDigits; ++i, word /= kDigits.size())
      text.insert(start, 1, kDigits[word % kDigits.size()]);
  }
  return text;
}

std::optional<std::string> FromZ85(std::string_view text) {
  if (text.size() % kGroupDigits != 0) return std::nullopt;
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(kGroupDigits)) {
    std::uint64_t word = 0;
    for (const char digit : text.substr(0, kGroupDigits)) {
      const std::size_t value = kDigits.find(digit);
      if (value == std::string_view::npos) return std::nullopt;
      word = word * kDigits.size() + value;
    }
    if (word > std::numeric_limits<std::uint32_t>::max()) return std::nullopt;
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

}  // namespace lochan
