// A listening thread takes in all that the broker sends, and beats the heart, also while a commit runs. The
// caller's thread sends requests, and waits for what the listener finds. One mutex guards both and the
// socket.
#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "commands/pipelines/streams/queues/amqp_client.h"
#include "frames.h"
#include "socket.h"

namespace lochan::amqp {
namespace {

using namespace std::chrono_literals;
using commands::AmqpMessage;
using Lock = std::unique_lock<std::mutex>;
using std::chrono::steady_clock;

// Past this the socket is read slowly, which holds the broker back.
constexpr std::size_t kMaxInboxBytes = 64 << 20;
// RabbitMQ drops a connection on which one write has waited for 30 seconds.
constexpr auto kTimeForSlowByte = 1us;
// Past this the socket is left unread.
constexpr std::size_t kMaxSlowInboxBytes = 512 << 20;
// As in RabbitMQ.
constexpr std::uint64_t kMaxBodyBytes = 512 << 20;
constexpr std::uint16_t kMaxHeartbeatS = 60;
constexpr auto kWaitSlice = 20ms;
constexpr std::chrono::seconds kAnswerTimeout(kAnswerTimeoutS);

constexpr std::uint16_t kReplySuccess = 200;
constexpr std::uint16_t kAccessRefused = 403;
constexpr std::uint16_t kNotFound = 404;
constexpr std::uint16_t kResourceLocked = 405;
constexpr std::uint16_t kNotAllowed = 530;
constexpr std::uint16_t kReserved = 0;

std::string ClientProperties() {
  FieldWriter capabilities;
  for (const char* name : {"authentication_failure_close", "consumer_cancel_notify"})
    capabilities.ShortText(name).Number('t').Number(true);
  FieldWriter properties;
  properties.ShortText("product").Number('S').LongText("Lochan");
  return properties.ShortText("capabilities").Number('F').LongText(capabilities.Bytes()).Bytes();
}

class Consumer final : public commands::AmqpClient {
 public:
  Consumer(const commands::AmqpSettings& settings, const Cancellation& cancellation)
      : queue_(settings.queue),
        address_(ParseAddress(settings.url)),
        socket_(address_, settings.ca_file, cancellation) {
    Lock lock(mutex_);
    const auto call = [&](const std::string& request, Method answer) {
      socket_.Send(request);
      Await(lock, cancellation, [&] { return answers_[answer] > 0; });
    };
    call(std::string(kProtocolHeader), Method::kStart);
    const std::string login = '\0' + settings.user + '\0' + settings.password;
    call(
        MethodFrame(
            Method::kStartOk,
            FieldWriter().LongText(ClientProperties()).ShortText("PLAIN").LongText(login).ShortText("en_US")),
        Method::kTune);
    call(MethodFrame(Method::kOpen, FieldWriter().ShortText(address_.virtual_host).Number(kReserved)),
         Method::kOpenOk);
    call(MethodFrame(Method::kChannelOpen, FieldWriter().ShortText("")), Method::kChannelOpenOk);
    call(MethodFrame(
             Method::kQos,
             FieldWriter().Number<std::uint32_t>(0).Number(commands::kMaxUnacknowledged).Number(false)),
         Method::kQosOk);
  }

  // The broker may drop the last acknowledgements of a connection that just ends.
  ~Consumer() override {
    Lock lock(mutex_);
    if (failure_) return;
    is_closing_ = true;
    const auto close = [&](Method request, Method answer) {
      socket_.Send(
          MethodFrame(request, FieldWriter().Number(kReplySuccess).ShortText("").Number<std::uint32_t>(0)));
      return changed_.wait_for(lock, 2s, [&] { return failure_ || answers_[answer] > 0; });
    };
    try {
      if (close(Method::kChannelClose, Method::kChannelCloseOk)) close(Method::kClose, Method::kCloseOk);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what was not acknowledged comes again.
    }
  }

  std::int64_t Waiting(const Cancellation& cancellation) override {
    Lock lock(mutex_);
    CountReady(lock, cancellation);
    return ready_ + std::ssize(inbox_);
  }

  std::optional<AmqpMessage> Next(const Cancellation& cancellation) override {
    Lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    if (!std::exchange(is_consuming_, true)) {
      socket_.Send(MethodFrame(
          Method::kConsume,
          FieldWriter().Number(kReserved).ShortText(queue_).ShortText("lochan").Number(false).LongText("")));
      RefuseStream(lock, cancellation);
    }
    if (inbox_.empty() && !AwaitDelivery(lock, cancellation)) return std::nullopt;
    AmqpMessage message = std::move(inbox_.front());
    inbox_.pop_front();
    inbox_bytes_ -= message.body.size();
    return message;
  }

  void Acknowledge(std::uint64_t tag) override {
    const Lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    socket_.Send(MethodFrame(Method::kAck, FieldWriter().Number(tag).Number(true)));
  }

 private:
  template <typename Condition>
  void Await(Lock& lock, const Cancellation& cancellation, const Condition& is_met) {
    const auto asked = steady_clock::now();
    while (!failure_ && !is_met()) {
      cancellation.ThrowIfRequested();
      // An answer may stand behind many deliveries.
      if (steady_clock::now() - std::max(asked, delivered_) > kAnswerTimeout)
        throw socket_.Lost("it does not answer");
      changed_.wait_for(lock, kWaitSlice);
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  bool IsFull() const { return inbox_bytes_ >= kMaxInboxBytes && !is_closing_; }

  void CountReady(Lock& lock, const Cancellation& cancellation) {
    constexpr bool kIsPassive = true;
    socket_.Send(MethodFrame(
        Method::kDeclare, FieldWriter().Number(kReserved).ShortText(queue_).Number(kIsPassive).LongText("")));
    ++declarations_;
    Await(lock, cancellation, [&] { return answers_[Method::kDeclareOk] >= declarations_ || IsFull(); });
  }

  // A stream would give only what is published while this is connected. Unlike a queue, it counts no
  // consumer, not even this one.
  void RefuseStream(Lock& lock, const Cancellation& cancellation) {
    CountReady(lock, cancellation);
    if (answers_[Method::kDeclareOk] < declarations_ || ready_ == 0 || consumers_ > 0) return;
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("{} is a RabbitMQ stream, which read_amqp cannot read", queue_),
                 .next = "bind a classic or a quorum queue to the same exchange, and read that"});
  }

  // A message that has left the queue may come after the count that lacks it, but not after the next count.
  bool AwaitDelivery(Lock& lock, const Cancellation& cancellation) {
    const auto deadline = steady_clock::now() + kAnswerTimeout;
    for (int empty_counts = 0; empty_counts < 2 && steady_clock::now() < deadline;) {
      if (changed_.wait_for(lock, kWaitSlice, [&] { return !inbox_.empty(); })) return true;
      CountReady(lock, cancellation);
      empty_counts = ready_ == 0 && !arriving_ ? empty_counts + 1 : 0;
    }
    return !inbox_.empty();
  }

  void Listen(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      Lock lock(mutex_);
      const auto now = steady_clock::now();
      read_again_ = IsFull() ? std::max(read_again_, now - 1s) : now;
      const bool is_paused = IsFull() && (now < read_again_ || inbox_bytes_ >= kMaxSlowInboxBytes);
      bool has_received = false;
      try {
        const auto bytes_before = std::ssize(unread_);
        has_received = !is_paused && socket_.Receive(unread_);
        read_again_ += (std::ssize(unread_) - bytes_before) * kTimeForSlowByte;
        if (has_received) TakeFrames();
        KeepAlive(has_received || is_paused);
      } catch (...) {
        failure_ = std::current_exception();
        changed_.notify_all();
        return;
      }
      lock.unlock();
      if (has_received) {
        changed_.notify_all();
      } else {
        socket_.Await(is_paused ? 0 : POLLIN);
      }
    }
  }

  void KeepAlive(bool is_heard) {
    const auto now = steady_clock::now();
    if (is_heard) heard_ = now;
    if (heartbeat_ == 0ms) return;
    if (now - heard_ > 2 * heartbeat_) throw socket_.Lost("it has fallen silent");
    if (now - beaten_ < heartbeat_ / 2) return;
    socket_.Send(HeartbeatFrame());
    beaten_ = now;
  }

  void TakeFrames() {
    std::string_view rest = unread_;
    while (const std::optional<Frame> frame = TakeFrame(rest)) {
      switch (frame->type) {
        case FrameType::kMethod: TakeMethod(FieldReader(frame->payload)); break;
        case FrameType::kHeader: TakeHeader(ReadContentHeader(frame->payload)); break;
        case FrameType::kBody: TakeBody(frame->payload); break;
        case FrameType::kHeartbeat: break;
        default: throw Garbled("a frame is of no known type");
      }
    }
    unread_.erase(0, unread_.size() - rest.size());
  }

  void TakeMethod(FieldReader fields) {
    switch (const auto method = fields.Number<Method>()) {
      case Method::kDeliver: return TakeDelivery(fields);
      case Method::kClose:
      case Method::kChannelClose: throw Refusal(fields);
      case Method::kCancel: throw socket_.Lost("the queue was deleted, or has moved");
      case Method::kTune: Tune(fields); [[fallthrough]];
      case Method::kStart:
      case Method::kOpenOk:
      case Method::kCloseOk:
      case Method::kChannelOpenOk:
      case Method::kChannelCloseOk:
      case Method::kQosOk: ++answers_[method]; return;
      case Method::kDeclareOk:
        fields.ShortText();
        ready_ = fields.Number<std::uint32_t>();
        consumers_ = fields.Number<std::uint32_t>();
        ++answers_[method];
        return;
      default: return;
    }
  }

  // Of each limit, zero stands for none.
  void Tune(FieldReader fields) {
    const auto least = [](auto theirs, auto ours) { return theirs == 0 ? ours : std::min(theirs, ours); };
    fields.Number<std::uint16_t>();  // The number of channels.
    const std::uint32_t frame_bytes = least(fields.Number<std::uint32_t>(), kMaxFrameBytes);
    const std::uint16_t heartbeat_s = least(fields.Number<std::uint16_t>(), kMaxHeartbeatS);
    socket_.Send(MethodFrame(Method::kTuneOk,
                             FieldWriter().Number<std::uint16_t>(1).Number(frame_bytes).Number(heartbeat_s)));
    heartbeat_ = std::chrono::seconds(heartbeat_s);
  }

  Error Refusal(FieldReader fields) const {
    const auto code = fields.Number<std::uint16_t>();
    const std::string_view reason = fields.ShortText();
    const std::string what =
        fmt::format("cannot read the queue {} at {}: {}", queue_, address_.host_and_port, reason);
    // RabbitMQ has the same code for a queue whose node is down.
    if (code == kNotFound && reason.find("no queue") != std::string_view::npos)
      return {ErrorCode::kNotFound, {.what = what, .next = "declare it, or correct its name"}};
    if (code == kAccessRefused || code == kNotAllowed || code == kResourceLocked)
      return {ErrorCode::kDenied,
              {.what = what, .next = "check the credential, and what it is allowed to do"}};
    return {ErrorCode::kBusy, {.what = what}};
  }

  void TakeDelivery(FieldReader fields) {
    if (arriving_) throw Garbled("a message is cut short");
    AmqpMessage& message = arriving_.emplace();
    fields.ShortText();  // The consumer's tag.
    message.tag = fields.Number<std::uint64_t>();
    fields.Raw(1);  // Whether it was delivered before.
    message.exchange = fields.ShortText();
    message.routing_key = fields.ShortText();
  }

  void TakeHeader(const ContentHeader& header) {
    if (!arriving_ || missing_bytes_ > 0) throw Garbled("a header belongs to no message");
    if (header.body_bytes > kMaxBodyBytes)
      throw Error(ErrorCode::kLimit,
                  {.what = fmt::format("a message may have at most {} MB", kMaxBodyBytes >> 20)});
    arriving_->id = header.message_id;
    arriving_->timestamp_s = header.timestamp_s;
    missing_bytes_ = header.body_bytes;
    if (missing_bytes_ == 0) Deliver();
  }

  void TakeBody(std::string_view bytes) {
    if (missing_bytes_ == 0 || bytes.size() > missing_bytes_)
      throw Garbled("a body is longer than its header says");
    arriving_.value().body += bytes;
    missing_bytes_ -= bytes.size();
    if (missing_bytes_ == 0) Deliver();
  }

  void Deliver() {
    AmqpMessage message = std::exchange(arriving_, std::nullopt).value();
    if (is_closing_) return;
    if (inbox_.size() >= commands::kMaxUnacknowledged)
      throw Garbled("more messages came than were asked for");
    inbox_bytes_ += message.body.size();
    inbox_.push_back(std::move(message));
    delivered_ = heard_;
  }

  const std::string queue_;
  const Address address_;
  Socket socket_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::exception_ptr failure_;
  bool is_consuming_ = false;
  bool is_closing_ = false;

  std::string unread_;
  std::map<Method, std::int64_t> answers_;  // How many of each have come.
  std::int64_t declarations_ = 0;
  std::int64_t ready_ = 0;  // By the last answer to one.
  std::int64_t consumers_ = 0;

  std::optional<AmqpMessage> arriving_;
  std::uint64_t missing_bytes_ = 0;
  std::deque<AmqpMessage> inbox_;
  std::size_t inbox_bytes_ = 0;

  std::chrono::milliseconds heartbeat_{0};
  steady_clock::time_point heard_ = steady_clock::now();
  steady_clock::time_point beaten_ = heard_;
  steady_clock::time_point delivered_ = heard_;
  steady_clock::time_point read_again_ = heard_;  // If the inbox is full.

  // The last, so that it ends first.
  std::jthread listener_{[this](const std::stop_token& stop) { Listen(stop); }};
};

}  // namespace
}  // namespace lochan::amqp

extern "C" lochan::commands::AmqpClient* LochanOpenAmqp(const lochan::commands::AmqpSettings& settings,
                                                        const lochan::Cancellation& cancellation) {
  return new lochan::amqp::Consumer(settings, cancellation);
}
