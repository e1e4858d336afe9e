#include "codec/position_set.h"

#include <roaring/roaring.h>

namespace lochan {

struct PositionSet::Bitmap {
  std::unique_ptr<roaring64_bitmap_t, decltype(&roaring64_bitmap_free)> bits{roaring64_bitmap_create(),
                                                                             roaring64_bitmap_free};
};

PositionSet::PositionSet() : bitmap_(std::make_unique<Bitmap>()) {}
PositionSet::~PositionSet() = default;

bool PositionSet::Add(std::int64_t position) {
  return roaring64_bitmap_add_checked(bitmap_->bits.get(), position);
}

std::int64_t PositionSet::Count() const {
  return static_cast<std::int64_t>(roaring64_bitmap_get_cardinality(bitmap_->bits.get()));
}

std::size_t PositionSet::SelectAbsent(std::int64_t first, std::span<std::uint32_t> kept) const {
  const std::unique_ptr<roaring64_iterator_t, decltype(&roaring64_iterator_free)> member(
      roaring64_iterator_create(bitmap_->bits.get()), roaring64_iterator_free);
  const auto offset_if = [&](bool found) {
    return found ? roaring64_iterator_value(member.get()) - first : kept.size();
  };

  std::size_t count = 0;
  std::uint64_t next_member = offset_if(roaring64_iterator_move_equalorlarger(member.get(), first));
  for (std::uint32_t offset = 0; offset < kept.size(); ++offset) {
    if (offset == next_member) {
      next_member = offset_if(roaring64_iterator_advance(member.get()));
    } else {
      kept[count++] = offset;
    }
  }
  return count;
}

}  // namespace lochan
