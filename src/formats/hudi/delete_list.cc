#include "formats/hudi/delete_list.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "codec/avro_binary.h"
#include "datafile/decoder.h"

namespace lochan::hudi {
namespace {

// The branches of the union that holds an ordering. Each is a record of one value.
enum Wrapper : std::uint8_t {
  kNone,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kDate,
  kDecimal,
  kTime,
  kTimestamp,
  kArray,  // For several ordering fields. Within an array, this branch is a date.
};

constexpr int kWrappedScale = 15;

bool IsPresent(avro::Decoder& input) {
  const std::int64_t branch = input.Long();
  if (branch != 0 && branch != 1) throw avro::Damaged("a value is of no type that its union has");
  return branch == 1;
}

Value ReadWrapped(avro::Decoder& input, std::int64_t wrapper) {
  switch (wrapper) {
    case kNone: return {};
    case kBoolean: return input.Boolean();
    case kInt:
    case kLong:
    case kDate:
    case kTime:
    case kTimestamp:
    case kArray: return input.Long();
    case kFloat: return double{input.Float()};
    case kDouble: return input.Double();
    case kBytes:
    case kString: return std::string(input.Bytes());
    case kDecimal: {
      const std::string_view bytes = input.Bytes();
      if (bytes.empty() || bytes.size() > sizeof(Int128)) throw avro::Damaged("a decimal is out of range");
      return datafile::DecimalOf(bytes);
    }
    default: throw avro::Damaged("a value is of no type that its union has");
  }
}

void SkipArray(avro::Decoder& input) {
  if (!IsPresent(input)) return;
  for (std::size_t count = input.BlockCount(); count > 0; count = input.BlockCount()) {
    for (; count > 0; --count) ReadWrapped(input, input.Long());
  }
}

Int128 Rescaled(Int128 unscaled, int scale) {
  for (; scale < kWrappedScale; ++scale) unscaled /= 10;
  for (; scale > kWrappedScale; --scale) {
    if (__builtin_mul_overflow(unscaled, 10, &unscaled)) throw avro::Damaged("a decimal is out of range");
  }
  return unscaled;
}

// Hudi lets a delete win if it has the int 0, or a value that cannot be compared with the row's.
Value ReadOrdering(avro::Decoder& input, const Type* type) {
  const std::int64_t wrapper = input.Long();
  if (wrapper == kArray) {
    if (type != nullptr) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = "a Hudi delete that is ordered by several fields is not supported",
                   .next = "compact the table with the engine that wrote it"});
    }
    SkipArray(input);
    return {};
  }
  Value value = ReadWrapped(input, wrapper);
  if (type == nullptr || !IsOfType(value, *type)) return {};
  if (wrapper == kInt && std::get<std::int64_t>(value) == 0) return {};
  if (wrapper == kDecimal) return Rescaled(std::get<Int128>(value), type->scale);
  return value;
}

}  // namespace

std::vector<DeletedKey> DecodeDeleteList(std::string_view bytes, const Type* ordering_type) {
  avro::Decoder input(bytes);
  std::vector<DeletedKey> keys;
  for (std::size_t count = input.BlockCount(); count > 0; count = input.BlockCount()) {
    for (; count > 0; --count) {
      if (!IsPresent(input)) throw avro::Damaged("a delete has no key");
      std::string key(input.Bytes());
      if (IsPresent(input)) input.Bytes();  // The partition, which is that of the file.
      keys.push_back({std::move(key), ReadOrdering(input, ordering_type)});
    }
  }
  if (!input.Rest().empty()) throw avro::Damaged("bytes are left after its last delete");
  return keys;
}

std::string EncodeDeleteList(const std::string& partition_path, const std::vector<std::string>& keys) {
  avro::Encoder items;
  for (const std::string& key : keys) {
    for (const std::string* text : {&key, &partition_path}) {
      items.Presence(true);
      items.Bytes(*text);
    }
    items.Long(kInt);
    items.Long(0);
  }
  avro::Encoder list;
  list.Items(keys.size(), items);
  return list.Output();
}

}  // namespace lochan::hudi
