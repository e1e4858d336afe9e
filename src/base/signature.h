// Proof that a text came from one who has a key. Thread-safe.
#pragma once

#include <string>
#include <string_view>

namespace lochan {

// HMAC-SHA-256, in hex.
std::string Signature(std::string_view key, std::string_view text);
// The time that it takes tells nothing of the right signature.
bool IsSignature(std::string_view given, std::string_view key, std::string_view text);

// What the module `crypto` exports, with C linkage. Returns whether it could.
using HmacSha256 = bool(std::string_view key, std::string_view text, char* digest);

}  // namespace lochan
