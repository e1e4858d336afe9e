// STREAM read_amqp. A queue has no offsets: the broker keeps a message until it is acknowledged, which is
// after its commit. One that comes again is known by its id, which was committed with its row.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/amounts.h"
#include "base/module.h"
#include "base/text.h"
#include "base/utf8.h"
#include "commands/listing.h"
#include "commands/pipelines/streams/queues/amqp_client.h"
#include "commands/pipelines/streams/queues/messages.h"
#include "storage/location.h"
#include "storage/stores.h"

namespace lochan::commands {
namespace {

constexpr const char* kSource = "an AMQP queue";
// In the position: how many messages the table has taken. Each remembered id has its message's number.
constexpr const char* kCountKey = "messages";
constexpr std::int64_t kDefaultWindow = 1'000'000;
// The other half arrives while these are committed.
constexpr std::int64_t kMaxBatchMessages = kMaxUnacknowledged / 2;

constexpr Envelope kEnvelope = {
    .fields = R"({"name": "queue", "type": "string"}, {"name": "exchange", "type": "string"},
                 {"name": "routing_key", "type": "string"}, {"name": "message_id", "type": ["null", "string"]},
                 {"name": "timestamp", "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}]})",
    .columns = R"("value", queue, exchange, routing_key, message_id, "timestamp")",
    .metadata = R"(queue, exchange, routing_key, message_id, "timestamp")",
    .place = R"(concat(queue, ', message ', coalesce(message_id, 'with no id')))"};
// The end of the year 9999. A publisher may send any number.
constexpr std::uint64_t kLastTimeS = 253'402'300'799;

std::string AsText(const std::string& bytes) { return IsUtf8(bytes) ? bytes : ToHex(bytes); }

AmqpSettings SettingsOf(QueueArguments& arguments) {
  const std::optional<std::string> host = arguments.Take("host");
  // RabbitMQ lets its guest in from its own machine only.
  return {.url = host ? "amqp://" + *host : arguments.Require("url"),
          .queue = arguments.Require("queue"),
          .user = "guest",
          .password = "guest"};
}

class AmqpStream final : public Stream {
 public:
  AmqpStream(Context& context, QueueArguments arguments, bool wants_metadata)
      : settings_(SettingsOf(arguments)),
        credential_(arguments.Take("credential")),
        window_(arguments.TakeCount("deduplicationWindow", kDefaultWindow)),
        max_messages_(std::min(arguments.TakeCount("maxMessagesPerTrigger", INT64_MAX), kMaxBatchMessages)),
        messages_(context, kEnvelope, arguments, wants_metadata) {
    arguments.Finish();
  }

  bool Poll(Context& context, const Bookmark& bookmark) override {
    RequireSource(bookmark.position, kSource);
    Connected(context, [&] { due_ = std::max(due_, client_->Waiting(context.cancellation)); });
    if (!bookmark.position.empty()) return due_ > 0 || !held_.empty();
    return due_ > 0 || fruitless_count_ != held_.size();
  }

  std::optional<Batch> Read(Context& context, const Bookmark& bookmark) override {
    RequireSource(bookmark.position, kSource);
    Connected(context, [&] { Gather(context); });
    if (bookmark.position.empty() && fruitless_count_ == held_.size()) return std::nullopt;
    const auto noted = bookmark.position.find(kCountKey);
    std::int64_t count = noted == bookmark.position.end() ? 0 : ParseInteger(noted->second).value();
    const std::string forgotten = fmt::format("number <= {}", count - window_);
    std::unordered_set<std::string> seen = Remembered(context, bookmark, forgotten);

    messages_.Begin(context, bookmark.position);
    std::vector<Row> ids;
    for (const AmqpMessage& message : held_) {
      const std::string id = AsText(message.id);
      if (!id.empty() && !seen.insert(id).second) continue;
      ++count;
      if (!id.empty()) ids.push_back({Cell{id}, Cell{count}});
      messages_.Add(message.body, [&](avro::Encoder& envelope) { Describe(message, id, envelope); });
    }
    Properties position = bookmark.position;
    position["source"] = kSource;
    position[kCountKey] = std::to_string(count);
    std::optional<Batch> batch = messages_.Finish(context, std::move(position), due_ > 0);
    if (!batch) fruitless_count_ = held_.size();
    if (!batch || ids.empty()) return batch;
    batch->memory = "FROM " + context.engine.Lend(Listing(IdColumns(), std::move(ids)));
    batch->forgotten = forgotten;
    return batch;
  }

  engine::Source GetSource() const override {
    return {engine::Source::Kind::kStream, JoinLocation(settings_.url, settings_.queue)};
  }

  void Committed() override {
    messages_.Clear();
    if (held_.empty()) return;
    const std::uint64_t tag = held_.back().tag;
    LetGo();
    try {
      client_->Acknowledge(tag);
    } catch (const Error&) {
      client_.reset();  // They will come again.
    }
  }

 private:
  static std::vector<Field> IdColumns() {
    return {Column("id", TypeKind::kString), Column("number", TypeKind::kLong)};
  }

  void LetGo() {
    held_.clear();
    held_bytes_ = 0;
    fruitless_count_.reset();
  }

  // A connection that turns out to be lost is replaced, once.
  void Connected(Context& context, const std::function<void()>& work) {
    RequireQueueReader(context);
    for (bool is_last_try = false;; is_last_try = true) {
      is_last_try |= !client_;
      try {
        if (!client_) Connect(context);
        return work();
      } catch (const Error& error) {
        client_.reset();
        LetGo();
        if (is_last_try || error.Code() != ErrorCode::kBusy) throw;
      }
    }
  }

  void Connect(Context& context) {
    AmqpSettings settings = settings_;
    settings.ca_file = FindCaFile();
    if (credential_) {
      Login login = LoginOf(context, *credential_);
      settings.user = std::move(login.user);
      settings.password = std::move(login.password);
    }
    auto* open = reinterpret_cast<OpenAmqpClient*>(FindInModule("amqp", "LochanOpenAmqp"));
    client_.reset(open(settings, context.cancellation));
    // What an earlier connection held may still be on its way back.
    due_ = std::max(due_, client_->Waiting(context.cancellation));
  }

  // After a lost race, those of the last try are still here.
  void Gather(Context& context) {
    while (due_ > 0 && std::ssize(held_) < max_messages_ && held_bytes_ < messages_.MaxBytes()) {
      std::optional<AmqpMessage> message = client_->Next(context.cancellation);
      if (!message) {
        due_ = client_->Waiting(context.cancellation);
        if (due_ == 0 || !held_.empty()) return;
        throw Error(ErrorCode::kBusy,
                    {.what = fmt::format("the queue {} has messages, but gives none", settings_.queue),
                     .next = "check whether another consumer has it to itself"});
      }
      --due_;
      held_bytes_ += std::ssize(message->body);
      held_.push_back(*std::move(message));
    }
  }

  // The ids of held messages that earlier batches had.
  std::unordered_set<std::string> Remembered(Context& context, const Bookmark& bookmark,
                                             const std::string& forgotten) const {
    std::vector<Row> ids;
    for (const AmqpMessage& message : held_) {
      if (!message.id.empty()) ids.push_back({Cell{AsText(message.id)}});
    }
    std::unordered_set<std::string> found;
    if (ids.empty() || bookmark.position.empty()) return found;
    const sql::SqlText asked = context.engine.Lend(Listing({IdColumns().front()}, std::move(ids)));
    for (engine::TextRow& row :
         context.engine.Fetch("SELECT id FROM " + bookmark.memory(IdColumns()) + " WHERE NOT (" + forgotten +
                              ") AND id IN (FROM " + asked + ")"))
      found.insert(std::move(row.front()).value());
    return found;
  }

  void Describe(const AmqpMessage& message, const std::string& id, avro::Encoder& envelope) const {
    envelope.Bytes(settings_.queue);
    envelope.Bytes(AsText(message.exchange));
    envelope.Bytes(AsText(message.routing_key));
    envelope.Presence(!id.empty());
    if (!id.empty()) envelope.Bytes(id);
    const std::uint64_t time_s = message.timestamp_s.value_or(UINT64_MAX);
    envelope.Presence(time_s <= kLastTimeS);
    if (time_s <= kLastTimeS) envelope.Long(static_cast<std::int64_t>(time_s) * 1000);
  }

  const AmqpSettings settings_;
  const std::optional<std::string> credential_;
  const std::int64_t window_;
  const std::int64_t max_messages_;
  Messages messages_;

  std::unique_ptr<AmqpClient> client_;
  std::int64_t due_ = 0;           // How many of those that Poll found are yet to be taken.
  std::vector<AmqpMessage> held_;  // Taken, and not acknowledged.
  std::int64_t held_bytes_ = 0;
  std::optional<std::size_t> fruitless_count_;  // How many were held when none told the columns.
};

}  // namespace

std::unique_ptr<Stream> OpenAmqpStream(Context& context, const StreamArguments& arguments) {
  RequireQueueReader(context);
  return std::make_unique<AmqpStream>(context, QueueArguments("read_amqp", arguments),
                                      arguments.wants_metadata);
}

}  // namespace lochan::commands
