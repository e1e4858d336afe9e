#include "frames.h"

#include <fmt/format.h>

namespace lochan::amqp {
namespace {

constexpr std::size_t kPrefixBytes = 7;
constexpr char kFrameEnd = '\xCE';

std::string FrameBytes(FrameType type, std::uint16_t channel, std::string_view payload) {
  return FieldWriter().Number(type).Number(channel).LongText(payload).Bytes() + kFrameEnd;
}

}  // namespace

Error Garbled(std::string_view problem) {
  return {ErrorCode::kIo,
          {.what = fmt::format("the broker's answer is not AMQP 0-9-1: {}", problem),
           .next = "check the port, and whether it needs amqps://"}};
}

std::string_view FieldReader::Raw(std::size_t size) {
  if (size > rest_.size()) throw Garbled("a field runs past its frame");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

FieldWriter& FieldWriter::ShortText(std::string_view text) {
  if (text.size() > UINT8_MAX)
    throw Error(ErrorCode::kLimit,
                {.what = "the name of a queue or a virtual host may have at most 255 bytes"});
  Number(static_cast<std::uint8_t>(text.size())).bytes_ += text;
  return *this;
}

FieldWriter& FieldWriter::LongText(std::string_view text) {
  Number(static_cast<std::uint32_t>(text.size())).bytes_ += text;
  return *this;
}

std::optional<Frame> TakeFrame(std::string_view& bytes) {
  if (bytes.size() < kPrefixBytes) return std::nullopt;
  FieldReader fields(bytes);
  const auto type = fields.Number<FrameType>();
  fields.Number<std::uint16_t>();  // The channel.
  const std::size_t size = fields.Number<std::uint32_t>();
  if (size > kMaxFrameBytes) throw Garbled("a frame is too large");
  if (bytes.size() <= kPrefixBytes + size) return std::nullopt;
  const std::string_view payload = fields.Raw(size);
  if (fields.Number<char>() != kFrameEnd) throw Garbled("a frame has no end");
  bytes.remove_prefix(kPrefixBytes + size + 1);
  return Frame{type, payload};
}

std::string MethodFrame(Method method, const FieldWriter& arguments) {
  return FrameBytes(FrameType::kMethod, method < Method::kChannelOpen ? 0 : 1,
                    FieldWriter().Number(method).Bytes() + arguments.Bytes());
}

std::string HeartbeatFrame() { return FrameBytes(FrameType::kHeartbeat, 0, ""); }

ContentHeader ReadContentHeader(std::string_view payload) {
  FieldReader fields(payload);
  fields.Number<std::uint32_t>();  // The class and the weight.
  ContentHeader header{.body_bytes = fields.Number<std::uint64_t>()};
  const auto flags = fields.Number<std::uint16_t>();
  // The properties that are present follow in the order of their flags, from the highest bit down.
  int bit = 16;
  const auto has_next = [&] { return (flags >> --bit & 1) != 0; };
  if (has_next()) fields.ShortText();  // content-type
  if (has_next()) fields.ShortText();  // content-encoding
  if (has_next()) fields.LongText();   // headers
  if (has_next()) fields.Raw(1);       // delivery-mode
  if (has_next()) fields.Raw(1);       // priority
  if (has_next()) fields.ShortText();  // correlation-id
  if (has_next()) fields.ShortText();  // reply-to
  if (has_next()) fields.ShortText();  // expiration
  if (has_next()) header.message_id = fields.ShortText();
  if (has_next()) header.timestamp_s = fields.Number<std::uint64_t>();
  return header;
}

}  // namespace lochan::amqp
