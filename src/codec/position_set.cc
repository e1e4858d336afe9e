#include "codec/position_set.h"

#include <roaring/roaring.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace lochan {
namespace {

using Bits = std::unique_ptr<roaring64_bitmap_t, decltype(&roaring64_bitmap_free)>;
using Iterator = std::unique_ptr<roaring64_iterator_t, decltype(&roaring64_iterator_free)>;

Bits Own(roaring64_bitmap_t* bits) { return {bits, roaring64_bitmap_free}; }
Iterator Begin(const Bits& bits) { return {roaring64_iterator_create(bits.get()), roaring64_iterator_free}; }

}  // namespace

struct PositionSet::Bitmap {
  Bits bits = Own(roaring64_bitmap_create());
};

PositionSet::PositionSet() : bitmap_(std::make_unique<Bitmap>()) {}
PositionSet::PositionSet(PositionSet&& other) noexcept = default;
PositionSet& PositionSet::operator=(PositionSet&& other) noexcept = default;
PositionSet::~PositionSet() = default;

std::optional<PositionSet> PositionSet::Deserialize(std::string_view bytes) {
  Bits bits = Own(roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
  const char* reason = nullptr;
  if (!bits || !roaring64_bitmap_internal_validate(bits.get(), &reason)) return std::nullopt;
  PositionSet set;
  set.bitmap_->bits = std::move(bits);
  return set;
}

std::string PositionSet::Serialize() const {
  const Bits packed = Own(roaring64_bitmap_copy(bitmap_->bits.get()));
  roaring64_bitmap_run_optimize(packed.get());
  std::string bytes(roaring64_bitmap_portable_size_in_bytes(packed.get()), '\0');
  roaring64_bitmap_portable_serialize(packed.get(), bytes.data());
  return bytes;
}

bool PositionSet::Add(std::int64_t position) {
  return roaring64_bitmap_add_checked(bitmap_->bits.get(), position);
}

void PositionSet::AddAll(const PositionSet& other) {
  roaring64_bitmap_or_inplace(bitmap_->bits.get(), other.bitmap_->bits.get());
}

void PositionSet::AddAllBut(const PositionSet& other, std::int64_t end) {
  const Bits rest = Own(roaring64_bitmap_create());
  roaring64_bitmap_add_range(rest.get(), 0, end);
  roaring64_bitmap_andnot_inplace(rest.get(), other.bitmap_->bits.get());
  roaring64_bitmap_or_inplace(bitmap_->bits.get(), rest.get());
}

std::int64_t PositionSet::CountBelow(std::int64_t end) const {
  return static_cast<std::int64_t>(roaring64_bitmap_range_cardinality(bitmap_->bits.get(), 0, end));
}

void PositionSet::ForEach(const std::function<void(std::int64_t)>& visit) const {
  const Iterator member = Begin(bitmap_->bits);
  for (; roaring64_iterator_has_value(member.get()); roaring64_iterator_advance(member.get()))
    visit(static_cast<std::int64_t>(roaring64_iterator_value(member.get())));
}

bool PositionSet::Contains(std::int64_t position) const {
  return roaring64_bitmap_contains(bitmap_->bits.get(), position);
}

std::int64_t PositionSet::Count() const {
  return static_cast<std::int64_t>(roaring64_bitmap_get_cardinality(bitmap_->bits.get()));
}

std::size_t PositionSet::SelectAbsent(std::int64_t first, std::span<std::uint32_t> kept) const {
  const Iterator member = Begin(bitmap_->bits);
  const auto offset_if = [&](bool found) {
    return found ? roaring64_iterator_value(member.get()) - first : kept.size();
  };

  std::size_t count = 0;
  std::uint64_t next_member = offset_if(roaring64_iterator_move_equalorlarger(member.get(), first));
  for (std::uint32_t offset = 0; offset < kept.size();) {
    const std::span<std::uint32_t> run = kept.subspan(count, std::min(next_member, kept.size()) - offset);
    std::iota(run.begin(), run.end(), offset);
    count += run.size();
    offset += run.size() + 1;
    next_member = offset_if(roaring64_iterator_advance(member.get()));
  }
  return count;
}

}  // namespace lochan
