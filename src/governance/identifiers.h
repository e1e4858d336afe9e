// Whether one value is an identifier of a person, by its shape and its check digits. Pure.
#pragma once

#include <cstdint>
#include <string_view>

namespace lochan::governance {

enum class Likeness : std::uint8_t {
  kNone,
  kIfNamed,   // So are many other numbers.
  kByChance,  // So is one in ten of the numbers of its length, at most.
  kUnmistakable,
};

Likeness LikeEmail(std::string_view text);
Likeness LikeIban(std::string_view text);
Likeness LikeCardNumber(std::string_view text);
Likeness LikePhoneNumber(std::string_view text);
Likeness LikeNationalId(std::string_view text);

}  // namespace lochan::governance
