#include "engine/variant/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace lochan::engine::variant {
namespace {

constexpr std::size_t kMaxShortString = 63;
constexpr std::size_t kMaxSmallCount = 255;
constexpr std::size_t kMaxBytes = std::size_t{128} << 20;  // As in Spark.

void Append(std::string& bytes, Int128 number, std::size_t width) {
  for (; width > 0; --width, number >>= 8) bytes += static_cast<char>(number);
}

void AppendHeader(std::string& bytes, Basic basic, std::size_t header) {
  bytes += static_cast<char>(header << 2U | static_cast<unsigned>(basic));
}

std::size_t WidthOf(std::size_t largest) {
  if (largest > kMaxBytes) {
    throw Error(ErrorCode::kLimit,
                {.what = fmt::format("a VARIANT may hold {} MiB at most", kMaxBytes >> 20U)});
  }
  return (std::bit_width(largest | 1U) + 7) / 8;
}

}  // namespace

void Builder::Clear() {
  bytes_.clear();
  names_.clear();
  ids_.clear();
  open_.clear();
  parts_.clear();
}

void Builder::AddPrimitive(Primitive primitive, Int128 bits, std::size_t width) {
  AppendHeader(bytes_, Basic::kPrimitive, static_cast<std::size_t>(primitive));
  Append(bytes_, bits, width);
}

void Builder::AddNull() { AddPrimitive(Primitive::kNull, 0, 0); }

void Builder::AddString(std::string_view text) {
  if (text.size() <= kMaxShortString) {
    AppendHeader(bytes_, Basic::kShortString, text.size());
  } else {
    AddPrimitive(Primitive::kString, text.size(), 4);
  }
  bytes_ += text;
}

void Builder::AddInteger(std::int64_t number) {
  if (std::in_range<std::int8_t>(number)) {
    AddPrimitive(Primitive::kInt8, number, 1);
  } else if (std::in_range<std::int16_t>(number)) {
    AddPrimitive(Primitive::kInt16, number, 2);
  } else if (std::in_range<std::int32_t>(number)) {
    AddPrimitive(Primitive::kInt32, number, 4);
  } else {
    AddPrimitive(Primitive::kInt64, number, 8);
  }
}

void Builder::AddDecimal(Int128 unscaled, int scale) {
  const Int128 magnitude = unscaled < 0 ? -unscaled : unscaled;
  const auto [primitive, width] =
      scale <= 9 && magnitude < 1'000'000'000                ? std::pair(Primitive::kDecimal4, 4U)
      : scale <= 18 && magnitude < 1'000'000'000'000'000'000 ? std::pair(Primitive::kDecimal8, 8U)
                                                             : std::pair(Primitive::kDecimal16, 16U);
  AddPrimitive(primitive, scale, 1);
  Append(bytes_, unscaled, width);
}

void Builder::AddScalar(const Value& value, const Type& type) {
  const auto integer = [&] { return std::get<std::int64_t>(value); };
  const auto bytes = [&]() -> const std::string& { return std::get<std::string>(value); };
  using enum Primitive;
  switch (type.kind) {
    case TypeKind::kBoolean: AddPrimitive(std::get<bool>(value) ? kTrue : kFalse, 0, 0); break;
    case TypeKind::kByte:
    case TypeKind::kShort:
    case TypeKind::kInt:
    case TypeKind::kLong: AddInteger(integer()); break;
    case TypeKind::kFloat:
      AddPrimitive(kFloat, std::bit_cast<std::int32_t>(static_cast<float>(std::get<double>(value))), 4);
      break;
    case TypeKind::kDouble:
      AddPrimitive(kDouble, std::bit_cast<std::int64_t>(std::get<double>(value)), 8);
      break;
    case TypeKind::kDecimal: AddDecimal(std::get<Int128>(value), type.scale); break;
    case TypeKind::kDate: AddPrimitive(kDate, integer(), 4); break;
    case TypeKind::kTime: AddPrimitive(kTime, integer(), 8); break;
    case TypeKind::kTimestamp: AddPrimitive(kTimestamp, integer(), 8); break;
    case TypeKind::kTimestampTz: AddPrimitive(kTimestampTz, integer(), 8); break;
    case TypeKind::kTimestampNs: AddPrimitive(kTimestampNs, integer(), 8); break;
    case TypeKind::kTimestampTzNs: AddPrimitive(kTimestampTzNs, integer(), 8); break;
    case TypeKind::kString: AddString(bytes()); break;
    case TypeKind::kUuid:
      AddPrimitive(kUuid, 0, 0);
      bytes_ += bytes();
      break;
    case TypeKind::kBinary:
      AddPrimitive(kBinary, bytes().size(), 4);
      bytes_ += bytes();
      break;
    default: throw Error(ErrorCode::kUnsupported, {.what = "a VARIANT cannot hold " + TypeName(type)});
  }
}

void Builder::AddCopy(const View& value) {
  if (!value.IsObject() && !value.IsArray()) {
    bytes_ += value.Bytes();
    return;
  }
  Begin(value.IsObject() ? Basic::kObject : Basic::kArray);
  value.ForEachPart([&](std::string_view name, const View& part) {
    value.IsObject() ? Field(name) : Element();
    AddCopy(part);
  });
  End();
}

void Builder::Begin(Basic basic) {
  open_.push_back({.basic = basic, .start = bytes_.size(), .first_part = parts_.size()});
  CheckDepth(static_cast<int>(open_.size()));
}

void Builder::Field(std::string_view name) {
  auto known = ids_.find(name);
  if (known == ids_.end()) {
    known = ids_.emplace(name, names_.size()).first;
    names_.emplace_back(known->first);
  }
  parts_.push_back({.start = bytes_.size(), .id = known->second});
}

void Builder::Element() { parts_.push_back({.start = bytes_.size()}); }

// The header says where the parts lie, so it is put in front of them last.
void Builder::End() {
  const Container container = open_.back();
  open_.pop_back();
  const std::span<Part> parts = std::span(parts_).subspan(container.first_part);
  const bool is_large = parts.size() > kMaxSmallCount;
  const std::size_t size = bytes_.size() - container.start;
  const std::size_t offset_width = WidthOf(size);
  const std::size_t id_width = container.basic == Basic::kObject ? WidthOf(names_.size()) : 0;

  std::string header;
  if (container.basic == Basic::kObject) {
    std::ranges::sort(parts, {}, [&](const Part& part) { return names_[part.id]; });
    if (const auto twice = std::ranges::adjacent_find(parts, {}, &Part::id); twice != parts.end()) {
      throw Error(ErrorCode::kBadValue,
                  {.what = fmt::format("an object in a VARIANT has the key '{}' twice", names_[twice->id])});
    }
    AppendHeader(header, Basic::kObject, (is_large ? 16U : 0U) | (id_width - 1) << 2U | (offset_width - 1));
  } else {
    AppendHeader(header, Basic::kArray, (is_large ? 4U : 0U) | (offset_width - 1));
  }
  Append(header, parts.size(), is_large ? 4 : 1);
  for (const Part& part : parts) Append(header, part.id, id_width);
  for (const Part& part : parts) Append(header, part.start - container.start, offset_width);
  Append(header, size, offset_width);
  bytes_.insert(container.start, header);
  parts_.resize(container.first_part);
}

std::string Builder::Metadata() const {
  std::string text;
  for (const std::string_view name : names_) text += name;
  const std::size_t width = WidthOf(std::max(text.size(), names_.size()));
  std::string metadata(1, static_cast<char>((width - 1) << 6U | 1U));
  Append(metadata, names_.size(), width);
  std::size_t offset = 0;
  for (const std::string_view name : names_)
    Append(metadata, std::exchange(offset, offset + name.size()), width);
  Append(metadata, offset, width);
  return metadata + text;
}

}  // namespace lochan::engine::variant
