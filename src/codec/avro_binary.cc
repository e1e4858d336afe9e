#include "codec/avro_binary.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace lochan::avro {
namespace {

static_assert(std::endian::native == std::endian::little, "floating-point numbers are copied as they lie");

bool IsInteger(const Field& field) {
  return field.type->kind == Kind::kInt || field.type->kind == Kind::kLong;
}

// Of the first `count`, each of which ends with its one byte that lacks the top bit. Too much if there are
// fewer.
std::size_t SizeOfIntegers(std::string_view bytes, std::size_t count) {
  std::size_t size = 0;
  for (; count > 0 && size < bytes.size(); ++size)
    count -= static_cast<std::uint8_t>(bytes[size]) < 0x80 ? 1 : 0;
  return size + count;
}

template <typename Number>
Number ReadNumber(Decoder& decoder) {
  Number number{};
  const std::string_view bytes = decoder.Raw(sizeof number);
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

template <typename Number>
void WriteNumber(Encoder& encoder, Number number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
  encoder.Raw({bytes.data(), bytes.size()});
}

}  // namespace

std::int64_t Decoder::LongOfManyBytes() {
  constexpr std::size_t kMaxBytes = 10;
  std::uint64_t zigzag = 0;
  for (std::size_t i = 0; i < rest_.size() && i < kMaxBytes; ++i) {
    const auto byte = static_cast<std::uint8_t>(rest_[i]);
    zigzag |= std::uint64_t{byte & 0x7fU} << (7 * i);
    if (byte < 0x80) {
      rest_.remove_prefix(i + 1);
      return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
    }
  }
  throw Damaged(rest_.size() < kMaxBytes ? "it ends too soon" : "a number is too long");
}

void Decoder::FailAsCut() { throw Damaged("it ends too soon"); }

float Decoder::Float() { return ReadNumber<float>(*this); }

double Decoder::Double() { return ReadNumber<double>(*this); }

const Type& Decoder::Branch(const Type& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): types live as long as their schema.
  if (type.kind != Kind::kUnion) return type;
  const auto index = static_cast<std::size_t>(Long());
  if (index >= type.children.size()) throw Damaged("a value is of no type that its union has");
  return *type.children[index];
}

std::string_view Decoder::Skip(const Type& type) {
  const std::string_view start = rest_;
  SkipValue(type);
  return start.substr(0, start.size() - rest_.size());
}

std::optional<std::int64_t> Decoder::OptionalLong(const Type& type) {
  if (Expect(type, Kind::kInt, Kind::kLong) == nullptr) return std::nullopt;
  return Long();
}

std::optional<std::string_view> Decoder::OptionalBytes(const Type& type) {
  if (Expect(type, Kind::kBytes, Kind::kString) == nullptr) return std::nullopt;
  return Bytes();
}

std::optional<bool> Decoder::OptionalBoolean(const Type& type) {
  if (Expect(type, Kind::kBoolean, Kind::kBoolean) == nullptr) return std::nullopt;
  return Boolean();
}

std::size_t Decoder::BlockCount() {
  const std::int64_t count = Long();
  if (count >= 0) return CheckedCount(static_cast<std::uint64_t>(count));
  Long();  // A negative count is followed by the block's size.
  return CheckedCount(0 - static_cast<std::uint64_t>(count));
}

const Type* Decoder::Expect(const Type& type, Kind kind, Kind other_kind) {
  const Type& actual = Branch(type);
  if (actual.kind == kind || actual.kind == other_kind) return &actual;
  if (actual.kind == Kind::kNull) return nullptr;
  throw Damaged("a field has the wrong type");
}

std::size_t Decoder::CheckedCount(std::uint64_t count) const {
  if (count > rest_.size()) FailAsCut();
  return count;
}

void Decoder::SkipValue(const Type& type) {
  if (type.width) {
    Raw(*type.width);
    return;
  }
  switch (type.kind) {
    case Kind::kBytes:
    case Kind::kString: Bytes(); break;
    case Kind::kArray:
    case Kind::kMap: SkipItems(type); break;
    case Kind::kUnion: SkipValue(Branch(type)); break;
    case Kind::kRecord:
      for (const Field& field : type.fields) SkipValue(*field.type);
      break;
    default: Long();
  }
}

void Decoder::SkipItems(const Type& collection) {
  const Type& item = *collection.children.front();
  for (std::int64_t count = Long(); count != 0; count = Long()) {
    if (count < 0) {
      Bytes();  // The block says its size.
    } else if (collection.kind == Kind::kArray && item.width) {
      Raw(CheckedCount(static_cast<std::uint64_t>(count)) * *item.width);
    } else if (collection.kind == Kind::kArray && !item.fields.empty() &&
               std::ranges::all_of(item.fields, IsInteger)) {
      Raw(SizeOfIntegers(rest_, CheckedCount(static_cast<std::uint64_t>(count)) * item.fields.size()));
    } else {
      for (; count > 0; --count) {
        if (collection.kind == Kind::kMap) Bytes();
        SkipValue(item);
      }
    }
  }
}

void Encoder::Long(std::int64_t value) {
  auto zigzag = (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) output_ += static_cast<char>(zigzag | 0x80);
  output_ += static_cast<char>(zigzag);
}

void Encoder::Bytes(std::string_view bytes) {
  Long(static_cast<std::int64_t>(bytes.size()));
  Raw(bytes);
}

void Encoder::Float(float value) { WriteNumber(*this, value); }

void Encoder::Double(double value) { WriteNumber(*this, value); }

void Encoder::OptionalLong(std::optional<std::int64_t> value) {
  Presence(value.has_value());
  if (value) Long(*value);
}

void Encoder::OptionalBytes(const std::optional<std::string>& bytes) {
  Presence(bytes.has_value());
  if (bytes) Bytes(*bytes);
}

void Encoder::Items(std::size_t count, const Encoder& items) {
  if (count > 0) {
    Long(static_cast<std::int64_t>(count));
    Raw(items.Output());
  }
  Long(0);
}

}  // namespace lochan::avro
