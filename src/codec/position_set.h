// A set of row positions in one file, as a Roaring bitmap. Const methods are thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace lochan {

class PositionSet {
 public:
  PositionSet();
  ~PositionSet();

  // False if it was there already.
  bool Add(std::int64_t position);
  std::int64_t Count() const;

  // Of the `kept.size()` rows from `first` on, writes the offsets of those that are not in the set to the
  // front of `kept`, and returns how many they are.
  std::size_t SelectAbsent(std::int64_t first, std::span<std::uint32_t> kept) const;

 private:
  struct Bitmap;
  std::unique_ptr<Bitmap> bitmap_;
};

}  // namespace lochan
