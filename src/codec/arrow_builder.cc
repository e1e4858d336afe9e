#include "codec/arrow_builder.h"

#include <array>
#include <limits>
#include <list>
#include <utility>

#include <fmt/format.h>

#include "lochan/error.h"

namespace lochan {
namespace {

// In the order of ArrowBuilder::Kind.
constexpr std::array kFormats = {"b", "i", "l", "u", "z", "", "+s", "+l", "+m"};

// The interface takes a struct with no release function for a released one.
template <typename T>
void MarkReleased(T* lent) {
  lent->release = nullptr;
}

}  // namespace

// The C structs for a builder, which point into it.
struct ArrowBuilder::Export {
  explicit Export(const ArrowBuilder& column) : buffers{column.validity_.data()} {
    switch (column.kind_) {
      case Kind::kBoolean: buffers.push_back(column.flags_.data()); break;
      case Kind::kInt: buffers.push_back(column.ints_.data()); break;
      case Kind::kLong: buffers.push_back(column.longs_.data()); break;
      case Kind::kString:
      case Kind::kBinary: buffers.insert(buffers.end(), {column.offsets_.data(), column.text_.data()}); break;
      case Kind::kFixed: buffers.push_back(column.fixed_.data()); break;
      case Kind::kList:
      case Kind::kMap: buffers.push_back(column.offsets_.data()); break;
      case Kind::kStruct: break;
    }
    for (const ArrowBuilder& child : column.children_) {
      Export& exported = children.emplace_back(child);
      child_schemas.push_back(&exported.schema);
      child_arrays.push_back(&exported.array);
    }
    schema = {.format = column.format_.c_str(),
              .name = column.name_.c_str(),
              .flags = column.nullable_ ? ARROW_FLAG_NULLABLE : 0,
              .n_children = std::ssize(children),
              .children = child_schemas.data(),
              .release = MarkReleased};
    array = {.length = column.length_,
             .null_count = column.null_count_,
             .n_buffers = std::ssize(buffers),
             .n_children = std::ssize(children),
             .buffers = buffers.data(),
             .children = child_arrays.data(),
             .release = MarkReleased};
  }

  std::vector<const void*> buffers;
  std::list<Export> children;
  std::vector<ArrowSchema*> child_schemas;
  std::vector<ArrowArray*> child_arrays;
  ArrowSchema schema{};
  ArrowArray array{};
};

ArrowBuilder::ArrowBuilder(std::string name, Kind kind, std::vector<ArrowBuilder> children)
    : name_(std::move(name)),
      kind_(kind),
      format_(kFormats.at(static_cast<std::size_t>(kind))),
      children_(std::move(children)) {}

ArrowBuilder ArrowBuilder::Primitive(std::string name, Kind kind) { return {std::move(name), kind, {}}; }

ArrowBuilder ArrowBuilder::Fixed(std::string name, std::string format, std::size_t width_bytes) {
  ArrowBuilder column = Primitive(std::move(name), Kind::kFixed);
  column.format_ = std::move(format);
  column.width_bytes_ = width_bytes;
  return column;
}

ArrowBuilder ArrowBuilder::Struct(std::string name, std::vector<ArrowBuilder> fields) {
  return {std::move(name), Kind::kStruct, std::move(fields)};
}

ArrowBuilder ArrowBuilder::TextList(std::string name) {
  return {std::move(name), Kind::kList, {Primitive("element", Kind::kString)}};
}

ArrowBuilder ArrowBuilder::TextMap(std::string name) {
  ArrowBuilder entries =
      Struct("entries", {Primitive("key", Kind::kString), Primitive("value", Kind::kString)});
  entries.nullable_ = false;
  entries.Child("key").nullable_ = false;
  return {std::move(name), Kind::kMap, {std::move(entries)}};
}

ArrowBuilder& ArrowBuilder::Child(std::string_view name) {
  for (ArrowBuilder& child : children_) {
    if (child.name_ == name) return child;
  }
  throw Error(ErrorCode::kInternal, {.what = fmt::format("column {} has no field {}", name_, name)});
}

void ArrowBuilder::AppendNull() {
  if (kind_ == Kind::kBoolean) AppendBit(flags_, false);
  if (kind_ == Kind::kInt) ints_.push_back(0);
  if (kind_ == Kind::kLong) longs_.push_back(0);
  if (kind_ == Kind::kFixed) fixed_.resize(fixed_.size() + width_bytes_);
  EndValue(false);
}

void ArrowBuilder::AppendFlag(bool value) {
  AppendBit(flags_, value);
  EndValue(true);
}

void ArrowBuilder::AppendInteger(std::int64_t value) {
  if (kind_ == Kind::kInt) {
    ints_.push_back(static_cast<std::int32_t>(value));
  } else {
    longs_.push_back(value);
  }
  EndValue(true);
}

void ArrowBuilder::AppendFixed(const void* value) {
  const auto* bytes = static_cast<const char*>(value);
  fixed_.insert(fixed_.end(), bytes, bytes + width_bytes_);
  EndValue(true);
}

void ArrowBuilder::AppendText(std::string_view value) {
  if (std::cmp_greater(text_.size() + value.size(), std::numeric_limits<std::int32_t>::max())) {
    throw Error(ErrorCode::kLimit, {.what = fmt::format("one batch of column {} would pass 2 GiB", name_)});
  }
  text_ += value;
  EndValue(true);
}

void ArrowBuilder::Close() { EndValue(true); }

void ArrowBuilder::Flush(const BatchVisitor& visit) {
  const Export batch(*this);
  visit(batch.schema, batch.array);
  Clear();
}

void ArrowBuilder::AppendBit(std::vector<std::uint8_t>& bits, bool value) const {
  if (length_ % 8 == 0) bits.push_back(0);
  if (value) bits.back() |= 1U << (length_ % 8);
}

void ArrowBuilder::EndValue(bool valid) {
  AppendBit(validity_, valid);
  ++length_;
  if (!valid) ++null_count_;
  if (kind_ == Kind::kString || kind_ == Kind::kBinary) {
    offsets_.push_back(static_cast<std::int32_t>(text_.size()));
  } else if (kind_ == Kind::kList || kind_ == Kind::kMap) {
    offsets_.push_back(static_cast<std::int32_t>(children_.front().length_));
  } else {
    for (ArrowBuilder& field : children_) {
      if (field.length_ < length_) field.AppendNull();
    }
  }
}

void ArrowBuilder::Clear() {
  length_ = 0;
  null_count_ = 0;
  validity_.clear();
  flags_.clear();
  ints_.clear();
  longs_.clear();
  fixed_.clear();
  offsets_.resize(1);
  text_.clear();
  for (ArrowBuilder& child : children_) child.Clear();
}

}  // namespace lochan
