// SHA-256 of more than fits in memory. Thread-safe.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace lochan {

// It gives the next bytes, and none at the end.
using ByteSource = std::function<std::string_view()>;

// In hex.
std::string StreamDigest(const ByteSource& read);

// What the module `crypto` exports, with C linkage.
using StreamSha256 = void(const ByteSource& read, char* digest);

}  // namespace lochan
