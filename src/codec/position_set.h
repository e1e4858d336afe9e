// A set of row positions in one file, as a Roaring bitmap. Const methods are thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lochan {

class PositionSet {
 public:
  PositionSet();
  PositionSet(PositionSet&& other) noexcept;
  PositionSet& operator=(PositionSet&& other) noexcept;
  ~PositionSet();

  // In Roaring's portable 64-bit format. Nullopt if `bytes` is not that.
  static std::optional<PositionSet> Deserialize(std::string_view bytes);
  std::string Serialize() const;

  // False if it was there already.
  bool Add(std::int64_t position);
  void AddAll(const PositionSet& other);
  // Adds the positions below `end` that `other` lacks.
  void AddAllBut(const PositionSet& other, std::int64_t end);

  bool Contains(std::int64_t position) const;
  std::int64_t Count() const;
  std::int64_t CountBelow(std::int64_t end) const;
  // In rising order.
  void ForEach(const std::function<void(std::int64_t)>& visit) const;

  // Of the `kept.size()` rows from `first` on, writes the offsets of those that are not in the set to the
  // front of `kept`, and returns how many they are.
  std::size_t SelectAbsent(std::int64_t first, std::span<std::uint32_t> kept) const;

 private:
  struct Bitmap;
  std::unique_ptr<Bitmap> bitmap_;
};

}  // namespace lochan
