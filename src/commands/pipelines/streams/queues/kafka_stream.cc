// STREAM read_kafka. The position has, for each topic, its id and the next offset of each partition.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <sstream>

#include "base/module.h"
#include "base/text.h"
#include "commands/pipelines/streams/queues/kafka_client.h"
#include "commands/pipelines/streams/queues/messages.h"
#include "storage/stores.h"

namespace lochan::commands {
namespace {

constexpr const char* kSource = "Kafka";
constexpr const char* kNoId = "-";

constexpr Envelope kEnvelope = {
    .fields = R"({"name": "key", "type": ["null", "bytes"]}, {"name": "topic", "type": "string"},
                 {"name": "partition", "type": "int"}, {"name": "offset", "type": "long"},
                 {"name": "timestamp", "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}]})",
    .columns = R"("key", "value", topic, "partition", "offset", "timestamp")",
    .metadata = R"(topic, "partition", "offset", "timestamp", "key")",
    .place = R"(concat(topic, ', partition ', "partition", ', offset ', "offset"))"};
// The end of the year 9999. A producer may send any number.
constexpr std::int64_t kLastTimeMs = 253'402'300'799'999;

// Those of librdkafka's settings that neither run code nor change which messages are read.
constexpr std::array kSettings = {"security.protocol",
                                  "sasl.mechanism",
                                  "ssl.ca.location",
                                  "ssl.certificate.location",
                                  "ssl.key.location",
                                  "ssl.endpoint.identification.algorithm",
                                  "client.id",
                                  "client.rack",
                                  "max.partition.fetch.bytes",
                                  "receive.message.max.bytes"};

std::string TopicKey(const std::string& topic) { return "topic " + topic; }

KafkaOffsets TopicsIn(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  KafkaOffsets topics;
  for (std::string topic; words >> topic;) topics[topic];
  if (topics.empty()) throw Error(ErrorCode::kInvalid, {.what = "subscribe names no topic"});
  return topics;
}

class KafkaStream final : public Stream {
 public:
  KafkaStream(Context& context, QueueArguments arguments, bool wants_metadata)
      : settings_{{"bootstrap.servers", arguments.Require("bootstrapServers")}},
        end_(TopicsIn(arguments.Require("subscribe"))),
        skips_past_(arguments.TakeChoice("startingOffsets", {"earliest", "latest"}) == "latest"),
        fails_on_loss_(arguments.TakeFlag("failOnDataLoss", true)),
        max_messages_(arguments.TakeCount("maxOffsetsPerTrigger", INT64_MAX)),
        credential_(arguments.Take("credential")),
        key_credential_(arguments.Take("sslKeyCredential")),
        messages_(context, kEnvelope, arguments, wants_metadata) {
    for (const std::string name : kSettings) {
      if (const auto value = arguments.Take("kafka." + name)) settings_[name] = *value;
    }
    arguments.Finish();
    if (credential_ && !ToLower(settings_["security.protocol"]).starts_with("sasl_")) {
      throw Error(ErrorCode::kInvalid, {.what = "a credential is of use only with SASL",
                                        .next = "add `kafka.security.protocol` => 'SASL_SSL'"});
    }
    if (skips_past_ && messages_.LearnsColumns()) {
      throw Error(ErrorCode::kInvalid,
                  {.what = "from the latest offsets, there is no message to take the columns from",
                   .next = "give them, as in schema => 'id BIGINT, name STRING'"});
    }
  }

  bool Poll(Context& context, const Bookmark& bookmark) override {
    return Guarded(context, [&] {
      Look(context, bookmark.position);
      for (const auto& [name, topic] : topics_) {
        end_[name].clear();
        for (const KafkaTopic::Partition& partition : topic.partitions) end_[name].push_back(partition.end);
      }
      if (bookmark.position.empty()) return end_ != fruitless_end_;
      return PositionAt(end_, bookmark.position) != bookmark.position;
    });
  }

  std::optional<Batch> Read(Context& context, const Bookmark& bookmark) override {
    return Guarded(context, [&]() -> std::optional<Batch> {
      if (bookmark.position != expected_) Look(context, bookmark.position);
      if (bookmark.position.empty() && end_ == fruitless_end_) return std::nullopt;
      for (auto& [name, ends] : end_) ends.resize(next_.at(name).size());
      messages_.Begin(context, bookmark.position);
      const bool is_done = client_->Read(
          next_, end_, [&](const KafkaMessage& message) { return Take(message); }, context.cancellation);
      std::optional<Batch> batch = messages_.Finish(context, PositionAt(next_, bookmark.position), !is_done);
      expected_ = batch ? std::optional(batch->position) : std::nullopt;
      if (!batch) fruitless_end_ = end_;
      return batch;
    });
  }

  engine::Source GetSource() const override {
    const std::string& servers = settings_.at("bootstrap.servers");
    return {engine::Source::Kind::kStream, fmt::format("kafka://{}/{}", servers.substr(0, servers.find(',')),
                                                       fmt::join(std::views::keys(end_), ","))};
  }

  void Committed() override { messages_.Clear(); }

 private:
  // After a failure, nothing is known of what the client has fetched.
  template <typename Work>
  std::invoke_result_t<Work> Guarded(Context& context, const Work& work) {
    RequireQueueReader(context);
    try {
      return work();
    } catch (...) {
      client_.reset();
      expected_.reset();
      throw;
    }
  }

  void Connect(Context& context) {
    Properties settings = settings_;
    if (const std::string ca_file = FindCaFile(); !ca_file.empty())
      settings.emplace("ssl.ca.location", ca_file);
    // The default, Kerberos, would run kinit.
    settings.emplace("sasl.mechanism", "PLAIN");
    if (credential_) {
      const Login login = LoginOf(context, *credential_);
      settings.insert({{"sasl.username", login.user}, {"sasl.password", login.password}});
    }
    if (key_credential_) settings["ssl.key.password"] = LoginOf(context, *key_credential_).password;
    client_.reset(reinterpret_cast<OpenKafkaClient*>(FindInModule("kafka", "LochanOpenKafka"))(settings));
  }

  // The brokers are asked after the position was read, so a position past their end is no rival's doing.
  void Look(Context& context, const Properties& position) {
    RequireSource(position, kSource);
    if (!client_) Connect(context);
    for (const auto& [name, ends] : end_) {
      KafkaTopic topic = client_->Describe(name, context.cancellation);
      if (topic.id.empty()) topic.id = kNoId;
      next_[name] = Resume(context, name, topic, position);
      topics_[name] = std::move(topic);
    }
    expected_ = position;
  }

  std::vector<std::int64_t> Resume(Context& context, const std::string& name, const KafkaTopic& topic,
                                   const Properties& position) const {
    std::vector<std::int64_t> next;
    next.reserve(topic.partitions.size());
    for (const KafkaTopic::Partition& partition : topic.partitions)
      next.push_back(position.empty() && skips_past_ ? partition.end : partition.first);
    const auto noted = position.find(TopicKey(name));
    if (noted == position.end()) return next;

    std::istringstream words(noted->second);
    std::string id;
    words >> id;
    std::vector<std::int64_t> offsets;
    for (std::int64_t offset = 0; words >> offset;) offsets.push_back(offset);
    if (id != topic.id && id != kNoId && topic.id != kNoId) {
      Lose(context, fmt::format("the topic {} was made anew, or is that of another cluster", name));
      return next;
    }
    if (offsets.size() > next.size()) {
      throw Error(ErrorCode::kBusy,
                  {.what = fmt::format("the broker knows only {} of the {} partitions of {}", next.size(),
                                       offsets.size(), name)});
    }
    offsets.resize(next.size());  // A new partition is read from its start.
    for (std::size_t i = 0; i < next.size(); ++i) {
      const auto [first, end] = topic.partitions[i];
      if (offsets[i] < first) {
        Lose(context, fmt::format("offsets {} to {} of {}, partition {}, were deleted before they were read",
                                  offsets[i], first - 1, name, i));
      } else if (offsets[i] > end) {
        Lose(context, fmt::format("{}, partition {}, was read up to offset {}, but now ends at {}", name, i,
                                  offsets[i], end));
      }
      next[i] = std::max(first, std::min(offsets[i], end));
    }
    return next;
  }

  void Lose(Context& context, const std::string& what) const {
    if (!fails_on_loss_) return context.sink.Warning(what);
    throw Error(ErrorCode::kNotFound,
                {.what = what, .next = "to go on with what Kafka has, add failOnDataLoss => false"});
  }

  // A topic that is no longer named keeps its offsets, in case it comes back.
  Properties PositionAt(const KafkaOffsets& offsets, Properties position) const {
    position["source"] = kSource;
    for (const auto& [name, next] : offsets)
      position[TopicKey(name)] = fmt::format("{} {}", topics_.at(name).id, fmt::join(next, " "));
    return position;
  }

  bool Take(const KafkaMessage& message) {
    messages_.Add(message.value, [&](avro::Encoder& envelope) {
      envelope.Presence(message.key.has_value());
      if (message.key) envelope.Bytes(*message.key);
      envelope.Bytes(message.topic);
      envelope.Long(message.partition);
      envelope.Long(message.offset);
      envelope.OptionalLong(message.timestamp_ms <= kLastTimeMs ? message.timestamp_ms : std::nullopt);
    });
    return messages_.Count() < max_messages_ && messages_.Bytes() < messages_.MaxBytes();
  }

  Properties settings_;
  KafkaOffsets end_;  // By the last Poll.
  const bool skips_past_;
  const bool fails_on_loss_;
  const std::int64_t max_messages_;
  const std::optional<std::string> credential_;
  const std::optional<std::string> key_credential_;
  Messages messages_;

  std::unique_ptr<KafkaClient> client_;
  std::map<std::string, KafkaTopic> topics_;
  KafkaOffsets next_;
  std::optional<Properties> expected_;  // The position for which `next_` holds.
  KafkaOffsets fruitless_end_;          // Up to which no message has told the columns.
};

}  // namespace

std::unique_ptr<Stream> OpenKafkaStream(Context& context, const StreamArguments& arguments) {
  RequireQueueReader(context);
  return std::make_unique<KafkaStream>(context, QueueArguments("read_kafka", arguments),
                                       arguments.wants_metadata);
}

}  // namespace lochan::commands
