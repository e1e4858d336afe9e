#include "engine/variant/view.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>
#include <string>

#include "base/utf8.h"
#include "table/calendar.h"

namespace lochan::engine::variant {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they lie");

constexpr int kMaxDecimalDigits = 38;
constexpr Int128 kDecimalLimit = Int128{10'000'000'000'000'000'000U} * 10'000'000'000'000'000'000U;

// By Primitive. Binary and strings state their own.
constexpr std::array<std::size_t, 21> kWidths = {0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17,
                                                 4, 8, 8, 4, 0, 0, 8, 8, 8, 16};

std::string_view Take(std::string_view& bytes, std::size_t size) {
  if (size > bytes.size()) throw Damaged("it ends early");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

template <typename Number>
Number Load(std::string_view bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

std::size_t Entry(std::string_view table, std::size_t index, std::size_t width) {
  return Load<std::uint32_t>(table.substr(index * width, width));
}

Int128 LoadSigned(std::string_view bytes) {
  Int128 number = static_cast<std::uint8_t>(bytes.back()) >= 0x80 ? -1 : 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

std::string_view Text(std::string_view bytes) {
  if (!IsUtf8(bytes)) throw Damaged("a string is not UTF-8");
  return bytes;
}

Scalar DecimalOf(std::string_view data) {
  const int scale = static_cast<std::uint8_t>(data.front());
  const Int128 unscaled = LoadSigned(data.substr(1));
  if (scale > kMaxDecimalDigits || unscaled >= kDecimalLimit || unscaled <= -kDecimalLimit) {
    throw Damaged("a decimal has too many digits");
  }
  return {unscaled, {.kind = TypeKind::kDecimal, .precision = kMaxDecimalDigits, .scale = scale}};
}

}  // namespace

void CheckDepth(int depth) {
  if (depth > kMaxDepth) {
    throw Error(ErrorCode::kLimit, {.what = fmt::format("a VARIANT may nest {} deep at most", kMaxDepth)});
  }
}

Error Damaged(std::string_view cause) {
  return {ErrorCode::kCorrupt, {.what = fmt::format("a VARIANT value is damaged: {}", cause)}};
}

View::View(std::string_view metadata, std::string_view value) : metadata_(metadata) {
  std::string_view rest = value;
  const auto first = Load<std::uint8_t>(Take(rest, 1));
  basic_ = static_cast<Basic>(first & 3U);
  const unsigned header = first >> 2U;
  std::size_t size = header;
  if (basic_ == Basic::kPrimitive) {
    if (header >= kWidths.size()) throw Damaged(fmt::format("it has the unknown type {}", header));
    const auto primitive = static_cast<Primitive>(header);
    const bool is_sized = primitive == Primitive::kBinary || primitive == Primitive::kString;
    size = is_sized ? Load<std::uint32_t>(Take(rest, 4)) : kWidths.at(header);
  } else if (basic_ != Basic::kShortString) {
    const bool is_large = (header & (IsObject() ? 16U : 4U)) != 0;
    count_ = Load<std::uint32_t>(Take(rest, is_large ? 4 : 1));
    offset_width_ = (header & 3U) + 1;
    id_width_ = IsObject() ? ((header >> 2U) & 3U) + 1 : 0;
    ids_ = Take(rest, count_ * id_width_);
    offsets_ = Take(rest, (count_ + 1) * offset_width_);
    size = Entry(offsets_, count_, offset_width_);
  }
  data_ = Take(rest, size);
  bytes_ = value.substr(0, value.size() - rest.size());
}

std::optional<std::string_view> View::AsString() const {
  const bool is_long = Load<std::uint8_t>(bytes_.substr(0, 1)) == static_cast<unsigned>(Primitive::kString)
                                                                      << 2U;
  if (basic_ != Basic::kShortString && !is_long) return std::nullopt;
  return Text(data_);
}

Scalar View::AsScalar() const {
  if (const auto text = AsString()) return {std::string(*text), {.kind = TypeKind::kString}};
  const auto integer = [&](TypeKind kind) -> Scalar {
    return {static_cast<std::int64_t>(LoadSigned(data_)), {.kind = kind}};
  };
  using enum Primitive;
  switch (static_cast<Primitive>(Load<std::uint8_t>(bytes_.substr(0, 1)) >> 2U)) {
    case kTrue: return {true, {.kind = TypeKind::kBoolean}};
    case kFalse: return {false, {.kind = TypeKind::kBoolean}};
    case kInt8:
    case kInt16:
    case kInt32:
    case kInt64: return integer(TypeKind::kLong);
    case kFloat: return {double{Load<float>(data_)}, {.kind = TypeKind::kFloat}};
    case kDouble: return {Load<double>(data_), {.kind = TypeKind::kDouble}};
    case kDecimal4:
    case kDecimal8:
    case kDecimal16: return DecimalOf(data_);
    case kDate: return integer(TypeKind::kDate);
    case kTime:
      if (Load<std::uint64_t>(data_) >= kMicrosPerDay) throw Damaged("a time lies outside the day");
      return integer(TypeKind::kTime);
    case kTimestamp: return integer(TypeKind::kTimestamp);
    case kTimestampTz: return integer(TypeKind::kTimestampTz);
    case kTimestampNs: return integer(TypeKind::kTimestampNs);
    case kTimestampTzNs: return integer(TypeKind::kTimestampTzNs);
    case kBinary: return {std::string(data_), {.kind = TypeKind::kBinary}};
    case kUuid: return {std::string(data_), {.kind = TypeKind::kUuid}};
    default: return {};
  }
}

// Not by bisection: Spark sorts names by their UTF-16 units, where the encoding asks for bytes.
std::optional<View> View::Field(std::string_view name) const {
  for (std::size_t i = 0; IsObject() && i < count_; ++i) {
    if (NameAt(i) == name) return PartAt(i);
  }
  return std::nullopt;
}

std::optional<View> View::Element(std::size_t index) const {
  return IsArray() && index < count_ ? std::optional(PartAt(index)) : std::nullopt;
}

void View::ForEachPart(const std::function<void(std::string_view, const View&)>& visit) const {
  // Parts that shared their bytes could make a small value unfold without end.
  std::size_t total = 0;
  for (std::size_t i = 0; i < count_; ++i) {
    const View part = PartAt(i);
    total += part.bytes_.size();
    if (total > data_.size()) throw Damaged("its parts overlap");
    visit(IsObject() ? Text(NameAt(i)) : std::string_view(), part);
  }
}

std::string_view View::NameAt(std::size_t index) const {
  std::string_view rest = metadata_;
  const auto header = Load<std::uint8_t>(Take(rest, 1));
  if ((header & 15U) != 1) throw Damaged("its encoding is not of version 1");
  const std::size_t width = (header >> 6U) + 1;
  const std::size_t names = Load<std::uint32_t>(Take(rest, width));
  const std::string_view offsets = Take(rest, (names + 1) * width);
  const std::size_t id = Entry(ids_, index, id_width_);
  if (id >= names) throw Damaged("a field has no name");
  const std::size_t start = Entry(offsets, id, width);
  Take(rest, start);
  return Take(rest, Entry(offsets, id + 1, width) - start);
}

View View::PartAt(std::size_t index) const {
  std::string_view rest = data_;
  Take(rest, Entry(offsets_, index, offset_width_));
  return {metadata_, rest};
}

}  // namespace lochan::engine::variant
