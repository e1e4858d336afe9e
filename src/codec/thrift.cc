#include "codec/thrift.h"

#include <algorithm>
#include <utility>

#include "lochan/error.h"

namespace lochan::thrift {
namespace {

// A boolean field has its value for a type, and no bytes.
enum TypeCode : std::uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
};

// The header of a field or a list is a byte: a small number in its high half, and a type in its low half.
constexpr int kHalfBits = 4;
constexpr std::uint8_t kMaxHalf = 15;
constexpr int kMaxDepth = 32;

Error Damaged() { return {ErrorCode::kCorrupt, {.what = "Thrift data is damaged or cut short"}}; }

std::string Header(std::size_t number, std::uint8_t type) {
  return {static_cast<char>(number << kHalfBits | type)};
}

std::string Zigzag(std::int64_t value) {
  return Varint(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
}

std::string ListHeader(std::size_t count, std::uint8_t type) {
  return count < kMaxHalf ? Header(count, type) : Header(kMaxHalf, type) + Varint(count);
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Rest() const { return rest_; }

  std::int64_t Signed() {
    const std::uint64_t value = Unsigned();
    return static_cast<std::int64_t>(value >> 1 ^ (0 - (value & 1)));
  }

  std::string_view Binary() { return Take(Unsigned()); }

  // Moves `id` on to the next field's, and returns that field's type.
  std::uint8_t NextField(Struct::Id& id) {
    const std::uint8_t header = Byte();
    if (header == kStop) return kStop;
    const int step = header >> kHalfBits;
    id = static_cast<Struct::Id>(step == 0 ? Signed() : id + step);
    return header & kMaxHalf;
  }

  // The number of items, and their type.
  std::pair<std::uint64_t, std::uint8_t> BeginList() {
    const std::uint8_t header = Byte();
    const std::uint64_t count = header >> kHalfBits;
    return {count == kMaxHalf ? Unsigned() : count, header & kMaxHalf};
  }

  // Passes over a field's value, and returns its encoding.
  std::string_view Value(std::uint8_t type, int depth = 0) {
    const std::string_view start = rest_;
    if (type != kTrue && type != kFalse) SkipItem(type, depth);
    return start.substr(0, start.size() - rest_.size());
  }

 private:
  std::string_view Take(std::uint64_t size) {
    if (size > rest_.size()) throw Damaged();
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::uint8_t Byte() { return static_cast<std::uint8_t>(Take(1).front()); }

  std::uint64_t Unsigned() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = Byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
    throw Damaged();
  }

  void SkipFields(int depth) {
    Struct::Id id = 0;
    for (std::uint8_t type = NextField(id); type != kStop; type = NextField(id)) Value(type, depth);
  }

  // Parquet has no maps.
  void SkipItem(std::uint8_t type, int depth) {
    if (depth > kMaxDepth) throw Damaged();
    switch (type) {
      case kTrue:
      case kFalse:
      case kByte: Byte(); break;
      case kI16:
      case kI32:
      case kI64: Unsigned(); break;
      case kDouble: Take(sizeof(double)); break;
      case kBinary: Binary(); break;
      case kList:
      case kSet:
        for (auto [count, item] = BeginList(); count > 0; --count) SkipItem(item, depth + 1);
        break;
      case kStruct: SkipFields(depth + 1); break;
      default: throw Damaged();
    }
  }

  std::string_view rest_;
};

}  // namespace

Struct Struct::TakeFrom(std::string_view& bytes) {
  Struct parsed;
  Reader reader(bytes);
  Id id = 0;
  for (std::uint8_t type = reader.NextField(id); type != kStop; type = reader.NextField(id))
    parsed.Set(id, {type, std::string(reader.Value(type))});
  bytes = reader.Rest();
  return parsed;
}

std::string Struct::Encode() const {
  std::string bytes;
  Id previous = 0;
  for (const auto& [id, field] : fields_) {
    const int step = id - std::exchange(previous, id);
    bytes += step > 0 && step <= kMaxHalf ? Header(step, field.type) : Header(0, field.type) + Zigzag(id);
    bytes += field.bytes;
  }
  bytes += static_cast<char>(kStop);
  return bytes;
}

std::optional<bool> Struct::Bool(Id id) const {
  const Field* field = Find(id, kTrue, kFalse);
  if (field == nullptr) return std::nullopt;
  return field->type == kTrue;
}

std::optional<std::string> Struct::String(Id id) const {
  const Field* field = Find(id, kBinary, kBinary);
  if (field == nullptr) return std::nullopt;
  return std::string(Reader(field->bytes).Binary());
}

std::optional<std::int64_t> Struct::Integer(Id id) const {
  const Field* field = Find(id, kI16, kI64);
  if (field == nullptr) return std::nullopt;
  return Reader(field->bytes).Signed();
}

std::vector<std::string> Struct::Strings(Id id) const {
  const Field* field = Find(id, kList, kList);
  if (field == nullptr) return {};
  std::vector<std::string> strings;
  Reader reader(field->bytes);
  for (auto [count, type] = reader.BeginList(); count > 0; --count) {
    if (type != kBinary) throw Damaged();
    strings.emplace_back(reader.Binary());
  }
  return strings;
}

Struct Struct::Child(Id id) const {
  const Field* field = Find(id, kStruct, kStruct);
  return field == nullptr ? Struct() : Parse(field->bytes);
}

std::vector<Struct> Struct::Children(Id id) const {
  const Field* field = Find(id, kList, kList);
  if (field == nullptr) return {};
  std::vector<Struct> children;
  Reader reader(field->bytes);
  for (auto [count, type] = reader.BeginList(); count > 0; --count) {
    if (type != kStruct) throw Damaged();
    children.push_back(Parse(reader.Value(kStruct)));
  }
  return children;
}

Struct& Struct::SetBool(Id id, bool value) { return Set(id, {value ? kTrue : kFalse, {}}); }
Struct& Struct::SetByte(Id id, std::int8_t value) { return Set(id, {kByte, {static_cast<char>(value)}}); }
Struct& Struct::SetI32(Id id, std::int32_t value) { return Set(id, {kI32, Zigzag(value)}); }
Struct& Struct::SetI64(Id id, std::int64_t value) { return Set(id, {kI64, Zigzag(value)}); }
Struct& Struct::SetChild(Id id, const Struct& child) { return Set(id, {kStruct, child.Encode()}); }

Struct& Struct::SetString(Id id, std::string_view value) {
  return Set(id, {kBinary, Varint(value.size()).append(value)});
}

Struct& Struct::SetI32s(Id id, const std::vector<std::int32_t>& values) {
  std::string bytes = ListHeader(values.size(), kI32);
  for (const std::int32_t value : values) bytes += Zigzag(value);
  return Set(id, {kList, std::move(bytes)});
}

Struct& Struct::SetStrings(Id id, const std::vector<std::string>& values) {
  std::string bytes = ListHeader(values.size(), kBinary);
  for (const std::string& value : values) bytes += Varint(value.size()) + value;
  return Set(id, {kList, std::move(bytes)});
}

Struct& Struct::SetChildren(Id id, const std::vector<Struct>& children) {
  std::string bytes = ListHeader(children.size(), kStruct);
  for (const Struct& child : children) bytes += child.Encode();
  return Set(id, {kList, std::move(bytes)});
}

Struct& Struct::Erase(Id id) {
  fields_.erase(id);
  return *this;
}

Struct& Struct::Set(Id id, Field field) {
  fields_[id] = std::move(field);
  return *this;
}

const Struct::Field* Struct::Find(Id id, std::uint8_t first_type, std::uint8_t last_type) const {
  const auto found = fields_.find(id);
  if (found == fields_.end()) return nullptr;
  if (found->second.type < first_type || found->second.type > last_type) throw Damaged();
  return &found->second;
}

std::string Varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

}  // namespace lochan::thrift
