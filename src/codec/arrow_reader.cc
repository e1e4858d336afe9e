#include "codec/arrow_reader.h"

#include <fmt/format.h>

#include "lochan/error.h"

namespace lochan {
namespace {

template <typename T>
T Load(const ArrowArray& array, int buffer, std::int64_t slot) {
  return static_cast<const T*>(array.buffers[buffer])[slot];
}

bool LoadBit(const ArrowArray& array, int buffer, std::int64_t slot) {
  return (Load<std::uint8_t>(array, buffer, slot / 8) & (1U << (slot % 8))) != 0;
}

}  // namespace

bool ArrowValue::Flag() const {
  Expect(Is("b"), "a boolean");
  return LoadBit(*array_, 1, slot_);
}

std::int64_t ArrowValue::Integer() const {
  Expect(Is("l") || Is("i"), "an integer");
  return Is("l") ? Load<std::int64_t>(*array_, 1, slot_) : Load<std::int32_t>(*array_, 1, slot_);
}

std::int64_t ArrowValue::Units() const {
  if (Is("c")) return Fixed<std::int8_t>();
  if (Is("s")) return Fixed<std::int16_t>();
  if (Is("tdD")) return Fixed<std::int32_t>();
  return Format().starts_with("ts") ? Fixed<std::int64_t>() : Integer();
}

std::string_view ArrowValue::Text() const {
  Expect(Is("u") || Is("z"), "a string");
  const auto* bytes = static_cast<const char*>(array_->buffers[2]);
  return {bytes + Load<std::int32_t>(*array_, 1, slot_), bytes + Load<std::int32_t>(*array_, 1, slot_ + 1)};
}

ArrowValue ArrowValue::Field(std::string_view name) const {
  Expect(Is("+s"), "a struct");
  for (std::int64_t i = 0; i < schema_->n_children; ++i) {
    const char* own = schema_->children[i]->name;
    if ((name.empty() || *own == name.front()) && own == name) return Child(i, slot_);
  }
  return ArrowValue(name);
}

std::vector<std::pair<std::string_view, ArrowValue>> ArrowValue::Fields() const {
  Expect(Is("+s"), "a struct");
  std::vector<std::pair<std::string_view, ArrowValue>> fields;
  fields.reserve(static_cast<std::size_t>(schema_->n_children));
  for (std::int64_t i = 0; i < schema_->n_children; ++i)
    fields.emplace_back(schema_->children[i]->name, Child(i, slot_));
  return fields;
}

std::vector<ArrowValue> ArrowValue::Items() const {
  Expect(Is("+l") || Is("+m"), "a list");
  return Range();
}

std::vector<std::pair<std::string_view, ArrowValue>> ArrowValue::Entries() const {
  Expect(Is("+m"), "a map");
  std::vector<std::pair<std::string_view, ArrowValue>> entries;
  for (const ArrowValue& entry : Range()) {
    entries.emplace_back(entry.Child(0, entry.slot_).Text(), entry.Child(1, entry.slot_));
  }
  return entries;
}

void ArrowValue::FailAsNot(std::string_view type) const {
  const std::string_view name = schema_ == nullptr ? absent_name_ : schema_->name;
  throw Error(ErrorCode::kCorrupt, {.what = fmt::format("field {} should be {}", name, type)});
}

ArrowValue ArrowValue::Child(std::int64_t child, std::int64_t row) const {
  return {*schema_->children[child], *array_->children[child], row};
}

std::vector<ArrowValue> ArrowValue::Range() const {
  std::vector<ArrowValue> items;
  const auto end = Load<std::int32_t>(*array_, 1, slot_ + 1);
  for (auto row = Load<std::int32_t>(*array_, 1, slot_); row < end; ++row) items.push_back(Child(0, row));
  return items;
}

}  // namespace lochan
