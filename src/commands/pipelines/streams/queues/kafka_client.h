// Reads Kafka's partitions at given offsets, in no consumer group, and sees only committed transactions. The
// module `kafka` implements this. One thread at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"

namespace lochan::commands {

struct KafkaTopic {
  struct Partition {
    std::int64_t first = 0;  // The oldest offset that it still has.
    std::int64_t end = 0;    // Where its first open transaction starts, or else its next offset.
  };

  std::string id;                     // Empty if the broker is too old to have one.
  std::vector<Partition> partitions;  // By number.
};

// For each topic, an offset for each partition.
using KafkaOffsets = std::map<std::string, std::vector<std::int64_t>>;

struct KafkaMessage {
  std::string_view topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  std::optional<std::int64_t> timestamp_ms;
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
};

// Methods throw kBusy if the brokers do not answer. After any error, make a new client.
class KafkaClient {
 public:
  virtual ~KafkaClient() = default;

  // Throws kNotFound if there is no such topic.
  virtual KafkaTopic Describe(const std::string& topic, const Cancellation& cancellation) = 0;
  // Gives messages from `next` on, and moves that past them and past offsets that hold none. It goes on until
  // `take` returns false, or each partition has reached or passed its `end`. Returns whether each has.
  virtual bool Read(KafkaOffsets& next, const KafkaOffsets& end,
                    const std::function<bool(const KafkaMessage&)>& take,
                    const Cancellation& cancellation) = 0;
};

// What the module exports, with C linkage. The settings are librdkafka's. The caller owns the result.
using OpenKafkaClient = KafkaClient*(const std::map<std::string, std::string>& settings);

}  // namespace lochan::commands
