// Thrift's binary protocol on a plain socket, as a Hive Metastore speaks it by default.
#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <bit>

#include "catalog/foreign/thrift.h"
#include "storage/bucket.h"

namespace lochan {
namespace {

namespace protocol = apache::thrift::protocol;
namespace transport = apache::thrift::transport;
using enum Thrift::Kind;
using protocol::TProtocol;
using protocol::TType;

constexpr int kAnswerTimeoutMs = 120'000;
constexpr std::int32_t kMaxStringBytes = 64 << 20;

TType TypeOf(Thrift::Kind kind) { return static_cast<TType>(kind); }

void Write(TProtocol& out, const Thrift& value) {
  const auto count = static_cast<std::uint32_t>(value.items.size());
  switch (value.kind) {
    case kAbsent: break;
    case kBool: out.writeBool(value.number != 0); break;
    case kByte: out.writeByte(static_cast<std::int8_t>(value.number)); break;
    case kI16: out.writeI16(static_cast<std::int16_t>(value.number)); break;
    case kI32: out.writeI32(static_cast<std::int32_t>(value.number)); break;
    case kI64: out.writeI64(value.number); break;
    case kDouble: out.writeDouble(std::bit_cast<double>(value.number)); break;
    case kString: out.writeString(value.text); break;
    case kMap: out.writeMapBegin(TypeOf(value.key_kind), TypeOf(value.item_kind), count / 2); break;
    case kSet:
    case kList: out.writeListBegin(TypeOf(value.item_kind), count); break;
    case kStruct:
      for (const auto& [id, field] : value.fields) {
        out.writeFieldBegin("", TypeOf(field.kind), id);
        Write(out, field);
      }
      out.writeFieldStop();
  }
  for (const Thrift& item : value.items) Write(out, item);
}

template <typename Number>
Number Take(TProtocol& in, std::uint32_t (TProtocol::*read)(Number&)) {
  Number number{};
  (in.*read)(number);
  return number;
}

Thrift Read(TProtocol& in, TType type) {
  const protocol::TInputRecursionTracker depth(in);
  Thrift value{.kind = static_cast<Thrift::Kind>(type)};
  TType key_type = protocol::T_STOP;
  TType item_type = protocol::T_STOP;
  std::uint32_t count = 0;
  switch (value.kind) {
    case kBool: value.number = Take<bool>(in, &TProtocol::readBool) ? 1 : 0; break;
    case kByte: value.number = static_cast<std::uint8_t>(Take(in, &TProtocol::readByte)); break;
    case kI16: value.number = Take(in, &TProtocol::readI16); break;
    case kI32: value.number = Take(in, &TProtocol::readI32); break;
    case kI64: value.number = Take(in, &TProtocol::readI64); break;
    case kDouble: value.number = std::bit_cast<std::int64_t>(Take(in, &TProtocol::readDouble)); break;
    case kString: in.readString(value.text); break;
    case kMap: in.readMapBegin(key_type, item_type, count); break;
    case kSet:
    case kList: in.readListBegin(item_type, count); break;
    case kStruct: {
      std::string name;
      std::int16_t id = 0;
      for (in.readFieldBegin(name, type, id); type != protocol::T_STOP; in.readFieldBegin(name, type, id))
        value.fields[id] = Read(in, type);
      break;
    }
    default: throw protocol::TProtocolException(protocol::TProtocolException::INVALID_DATA);
  }
  value.key_kind = static_cast<Thrift::Kind>(key_type);
  value.item_kind = static_cast<Thrift::Kind>(item_type);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (value.kind == kMap) value.items.push_back(Read(in, key_type));
    value.items.push_back(Read(in, item_type));
  }
  return value;
}

class SocketLink final : public ThriftLink {
 public:
  SocketLink(const std::string& host, int port)
      : socket_(std::make_shared<transport::TSocket>(host, port)),
        wire_(std::make_shared<transport::TBufferedTransport>(socket_), kMaxStringBytes, 0, true, true) {
    apache::thrift::GlobalOutput.setOutputFunction([](const char* /*message*/) {});
    socket_->setConnTimeout(kConnectTimeoutS * 1000);
    socket_->setSendTimeout(kStallTimeoutS * 1000);
    socket_->setRecvTimeout(kAnswerTimeoutMs);
  }

  Thrift Call(const std::string& method, const Thrift& arguments) override {
    try {
      if (!socket_->isOpen()) socket_->open();
      wire_.writeMessageBegin(method, protocol::T_CALL, 0);
      Write(wire_, arguments);
      wire_.getTransport()->flush();
      std::string name;
      protocol::TMessageType type = protocol::T_REPLY;
      std::int32_t sequence = 0;
      wire_.readMessageBegin(name, type, sequence);
      Thrift answer = Read(wire_, protocol::T_STRUCT);
      wire_.getTransport()->readEnd();
      if (type != protocol::T_EXCEPTION) return answer;
      throw Error(ErrorCode::kBusy, {.what = "the metastore failed: " + answer[1].text});
    } catch (const apache::thrift::TException& failure) {
      throw Error(ErrorCode::kBusy,
                  {.what = std::string("no answer came from the metastore: ") + failure.what(),
                   .next = "check its address; one that needs Kerberos or TLS is not supported"});
    }
  }

 private:
  const std::shared_ptr<transport::TSocket> socket_;
  protocol::TBinaryProtocol wire_;
};

}  // namespace
}  // namespace lochan

extern "C" lochan::ThriftLink* LochanConnectByThrift(const std::string& host, int port) {
  return new lochan::SocketLink(host, port);
}
