#include "commands/pipelines/streams/queues/avro_check.h"

#include <set>
#include <stdexcept>

#include "base/amounts.h"
#include "base/utf8.h"
#include "codec/avro_binary.h"
#include "datafile/decoder.h"

namespace lochan::commands {
namespace {

using avro::Kind;
using avro::Logical;

// The years 1 to 9999.
constexpr std::int64_t kFirstDay = -719'162;
constexpr std::int64_t kEndDay = 2'932'897;

void Require(bool holds, const char* otherwise) {
  if (!holds) throw std::range_error(otherwise);
}

bool IsInRange(std::int64_t value, const avro::Type& type) {
  const auto in_days = [&](std::int64_t first, std::int64_t end, std::int64_t per_day) {
    return value >= first * per_day && value < end * per_day;
  };
  switch (type.logical) {
    case Logical::kDate: return in_days(kFirstDay, kEndDay, 1);
    case Logical::kTimeMillis: return in_days(0, 1, kDayMs);
    case Logical::kTimeMicros: return in_days(0, 1, kDayMs * 1000);
    case Logical::kTimestampMillis: return in_days(kFirstDay, kEndDay, kDayMs);
    case Logical::kTimestampMicros: return in_days(kFirstDay, kEndDay, kDayMs * 1000);
    default: return type.kind == Kind::kLong || (value >= INT32_MIN && value <= INT32_MAX);
  }
}

void CheckBytes(std::string_view bytes, const avro::Type& type) {
  if (type.logical != Logical::kDecimal) return;
  Int128 limit = 1;
  for (int digit = 0; digit < type.precision; ++digit) limit *= 10;
  const Int128 value = datafile::DecimalOf(bytes);
  Require(value > -limit && value < limit, "a decimal has too many digits");
}

void Check(avro::Decoder& input, const avro::Type& declared);

void CheckItems(avro::Decoder& input, const avro::Type& collection) {
  const avro::Type& item = *collection.children.front();
  std::set<std::string_view> keys;
  for (std::size_t count = input.BlockCount(); count > 0; count = input.BlockCount()) {
    for (; count > 0; --count) {
      if (collection.kind == Kind::kMap) {
        const std::string_view key = input.Bytes();
        Require(IsUtf8(key) && keys.insert(key).second, "a map has a key twice, or one that is not UTF-8");
      } else if (collection.logical == Logical::kMap && item.fields.size() == 2) {
        const avro::Type& key = *item.fields.front().type;
        Require(avro::Decoder(input).Branch(key).kind != Kind::kNull &&
                    keys.insert(avro::Decoder(input).Skip(key)).second,
                "a map has a key twice, or one that is null");
      }
      Check(input, item);
    }
  }
}

void Check(avro::Decoder& input, const avro::Type& declared) {
  switch (const avro::Type& type = input.Branch(declared); type.kind) {
    case Kind::kInt:
    case Kind::kLong: return Require(IsInRange(input.Long(), type), "a number or a time is out of range");
    case Kind::kString: return Require(IsUtf8(input.Bytes()), "a string is not UTF-8");
    case Kind::kEnum:
      return Require(static_cast<std::size_t>(input.Long()) < type.symbols.size(),
                     "a value is no symbol of its enum");
    case Kind::kBytes: return CheckBytes(input.Bytes(), type);
    case Kind::kFixed: return CheckBytes(input.Skip(type), type);
    case Kind::kArray:
    case Kind::kMap: return CheckItems(input, type);
    case Kind::kRecord:
      for (const avro::Field& field : type.fields) Check(input, *field.type);
      return;
    default: input.Skip(type);
  }
}

}  // namespace

void CheckAvroValue(std::string_view bytes, const avro::Type& type) {
  const auto refusal = [](const std::string& why) {
    return Error(ErrorCode::kBadValue, {.what = "the message does not fit its Avro schema: " + why});
  };
  try {
    avro::Decoder input(bytes);
    Check(input, type);
    Require(input.Rest().empty(), "bytes are left over");
  } catch (const Error& error) {
    // The decoder speaks of a file, before the colon.
    const std::string& what = error.Text().what;
    throw refusal(what.substr(what.find(": ") + 2));
  } catch (const std::range_error& error) {
    throw refusal(error.what());
  }
}

}  // namespace lochan::commands
