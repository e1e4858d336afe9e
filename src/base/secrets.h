// What tokens are made of. Thread-safe.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lochan {

// From the system, so that no value tells anything of another. Two hex digits a byte, of at most 256 bytes.
std::string RandomHex(std::size_t bytes);

// SHA-256, in hex.
std::string Digest(std::string_view bytes);

inline constexpr std::size_t kDigestBytes = 32;
// What the module `crypto` exports, with C linkage.
using Sha256 = void(std::string_view bytes, char* digest);

}  // namespace lochan
