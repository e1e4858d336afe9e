// The frames of AMQP 0-9-1 (section 4.2 of its specification), as far as a consumer needs them. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lochan/error.h"

namespace lochan::amqp {

inline constexpr std::string_view kProtocolHeader("AMQP\0\0\x09\x01", 8);
inline constexpr std::uint32_t kMaxFrameBytes = 128 << 10;

enum class FrameType : std::uint8_t { kMethod = 1, kHeader = 2, kBody = 3, kHeartbeat = 8 };

// The class in the upper half, and the method in the lower.
enum class Method : std::uint32_t {
  kStart = 10 << 16 | 10,
  kStartOk = 10 << 16 | 11,
  kTune = 10 << 16 | 30,
  kTuneOk = 10 << 16 | 31,
  kOpen = 10 << 16 | 40,
  kOpenOk = 10 << 16 | 41,
  kClose = 10 << 16 | 50,
  kCloseOk = 10 << 16 | 51,
  kChannelOpen = 20 << 16 | 10,
  kChannelOpenOk = 20 << 16 | 11,
  kChannelClose = 20 << 16 | 40,
  kChannelCloseOk = 20 << 16 | 41,
  kDeclare = 50 << 16 | 10,
  kDeclareOk = 50 << 16 | 11,
  kQos = 60 << 16 | 10,
  kQosOk = 60 << 16 | 11,
  kConsume = 60 << 16 | 20,
  kCancel = 60 << 16 | 30,
  kDeliver = 60 << 16 | 60,
  kAck = 60 << 16 | 80,
};

Error Garbled(std::string_view problem);

// Never reads outside its input. Throws Garbled.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Raw(std::size_t size);
  template <typename Integer>
  Integer Number() {
    std::uint64_t value = 0;
    for (const unsigned char byte : Raw(sizeof(Integer))) value = value << 8 | byte;
    return static_cast<Integer>(value);
  }
  std::string_view ShortText() { return Raw(Number<std::uint8_t>()); }
  // Or a table.
  std::string_view LongText() { return Raw(Number<std::uint32_t>()); }

 private:
  std::string_view rest_;
};

class FieldWriter {
 public:
  template <typename Integer>
  FieldWriter& Number(Integer value) {
    for (std::size_t i = sizeof(Integer); i-- > 0;)
      bytes_ += static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * i));
    return *this;
  }
  // Throws kLimit past 255 bytes.
  FieldWriter& ShortText(std::string_view text);
  // Or a table.
  FieldWriter& LongText(std::string_view text);

  const std::string& Bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

struct Frame {
  FrameType type;
  std::string_view payload;
};

// Takes it off the front of `bytes`. Nullopt if it has not come whole.
std::optional<Frame> TakeFrame(std::string_view& bytes);
// On channel 1, unless it is a method of the connection.
std::string MethodFrame(Method method, const FieldWriter& arguments = {});
std::string HeartbeatFrame();

struct ContentHeader {
  std::uint64_t body_bytes = 0;
  std::string_view message_id;
  std::optional<std::uint64_t> timestamp_s;
};

ContentHeader ReadContentHeader(std::string_view payload);

}  // namespace lochan::amqp
