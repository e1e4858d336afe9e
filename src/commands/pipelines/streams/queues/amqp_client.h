// Consumes one queue by AMQP 0-9-1. The module `amqp` implements this. One thread at a time; a thread of its
// own keeps the connection alive between calls.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/cancellation.h"

namespace lochan::commands {

// The most messages that the protocol lets a consumer hold back.
inline constexpr std::uint16_t kMaxUnacknowledged = 65'535;

struct AmqpSettings {
  std::string url;  // amqp[s]://HOST[:PORT][/VIRTUAL_HOST]
  std::string queue;
  std::string user;
  std::string password;
  std::string ca_file;
};

struct AmqpMessage {
  std::uint64_t tag = 0;
  std::string exchange;
  std::string routing_key;
  std::string id;  // Empty if it has none.
  std::optional<std::uint64_t> timestamp_s;
  std::string body;
};

// Methods throw kBusy if the connection is lost. After that, or the client's end, the broker offers all that
// was not acknowledged again.
class AmqpClient {
 public:
  virtual ~AmqpClient() = default;

  // About how many messages Next has yet to give. Exact before its first call.
  virtual std::int64_t Waiting(const Cancellation& cancellation) = 0;
  // Nullopt if the queue is empty, or has given nothing for some seconds.
  virtual std::optional<AmqpMessage> Next(const Cancellation& cancellation) = 0;
  // This message, and all before it.
  virtual void Acknowledge(std::uint64_t tag) = 0;
};

// What the module exports, with C linkage. The caller owns the result.
using OpenAmqpClient = AmqpClient*(const AmqpSettings& settings, const Cancellation& cancellation);

}  // namespace lochan::commands
