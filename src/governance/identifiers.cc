#include "governance/identifiers.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string>

#include "base/text.h"

namespace lochan::governance {
namespace {

using enum Likeness;
using Texts = std::initializer_list<std::string_view>;

bool IsIn(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }
bool AreDigits(std::string_view text) { return std::ranges::all_of(text, IsDigit); }

// In a shape, 9 is a digit, A a letter and * either.
bool HasShape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape, [](char c, char wanted) {
    return (IsIn(wanted, "9*") && IsDigit(c)) || (IsIn(wanted, "A*") && IsLetter(c)) ||
           (c == wanted && c != '*');
  });
}

bool HasAnyShape(std::string_view text, Texts shapes) {
  return std::ranges::any_of(shapes, [&](std::string_view shape) { return HasShape(text, shape); });
}

// In upper case.
std::string Without(std::string_view text, std::string_view separators) {
  std::string rest = ToUpper(text);
  std::erase_if(rest, [&](char c) { return IsIn(c, separators); });
  return rest;
}

// Of the number that the text spells, where A stands for 10 and Z for 35.
int Remainder(std::string_view text, int divisor) {
  int rest = 0;
  for (const char c : text)
    rest = (IsDigit(c) ? (rest * 10) + (c - '0') : (rest * 100) + (c - 'A' + 10)) % divisor;
  return rest;
}

int Number(std::string_view digits, std::size_t start, std::size_t length) {
  return Remainder(digits.substr(start, length), 1'000'000);
}

bool IsBetween(int number, int least, int most) { return number >= least && number <= most; }

int Weighed(std::string_view digits, std::initializer_list<int> weights) {
  int sum = 0;
  for (std::size_t i = 0; const int weight : weights) sum += weight * (digits.at(i++) - '0');
  return sum;
}

bool PassesLuhn(std::string_view digits) {
  int sum = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const int digit = (digits[digits.size() - 1 - i] - '0') * (i % 2 == 0 ? 1 : 2);
    sum += (digit / 10) + (digit % 10);
  }
  return sum % 10 == 0;
}

// Verhoeff's check multiplies symmetries of a pentagon: 0 to 4 turn it, and 5 to 9 flip it.
bool PassesVerhoeff(std::string_view digits) {
  constexpr std::string_view kPermutation = "1576283094";
  int product = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    int digit = digits[digits.size() - 1 - i] - '0';
    for (std::size_t step = 0; step < i % 8; ++step) digit = kPermutation[digit] - '0';
    const int turn = (product < 5 ? product + digit : product - digit + 10) % 5;
    product = turn + ((product < 5) == (digit < 5) ? 0 : 5);
  }
  return product == 0;
}

bool IsMonthAndDay(int month, int day) { return IsBetween(month, 1, 12) && IsBetween(day, 1, 31); }

// Each of these takes a value as it was written, and without its separators.

Likeness UnitedStatesSsn(std::string_view text, std::string_view bare) {
  if (!HasAnyShape(text, {"999-99-9999", "999 99 9999", "999999999"})) return kNone;
  const int area = Number(bare, 0, 3);
  if (!IsBetween(area, 1, 899) || area == 666 || Number(bare, 3, 2) == 0 || Number(bare, 5, 4) == 0)
    return kNone;
  return text == bare ? kIfNamed : kUnmistakable;
}

Likeness BritishNino(std::string_view /*text*/, std::string_view bare) {
  return HasShape(bare, "AA999999A") && !IsIn(bare[0], "DFIQUV") && !IsIn(bare[1], "DFIOQUV") &&
                 IsIn(bare[8], "ABCD")
             ? kByChance
             : kNone;
}

Likeness SpanishDni(std::string_view /*text*/, std::string_view bare) {
  if (!HasShape(bare, "*9999999A")) return kNone;
  std::string number(bare.substr(0, 8));
  if (IsIn(number[0], "XYZ")) number[0] = static_cast<char>(number[0] - 'X' + '0');  // A foreigner's NIE.
  constexpr std::string_view kLetters = "TRWAGMYFPDXBNJZSQVHLCKE";
  return AreDigits(number) && kLetters[Remainder(number, 23)] == bare[8] ? kByChance : kNone;
}

Likeness FrenchNir(std::string_view /*text*/, std::string_view bare) {
  if (!HasShape(bare, "999999*99999999") || !IsIn(bare[0], "12")) return kNone;
  std::string number(bare.substr(0, 13));
  if (number[5] == '2' && IsIn(number[6], "AB"))
    number.replace(5, 2, number[6] == 'A' ? "19" : "18");  // Corsica.
  return AreDigits(number) && 97 - Remainder(number, 97) == Number(bare, 13, 2) ? kByChance : kNone;
}

Likeness ItalianFiscalCode(std::string_view /*text*/, std::string_view bare) {
  if (!HasShape(bare, "AAAAAA**A**A***A")) return kNone;
  constexpr std::string_view kInOddPlaces = "BAFHJNPRTVCESULDGIMOQKWZYX";
  int sum = 0;
  for (std::size_t i = 0; i < 15; ++i) {
    const int rank = bare[i] - (IsDigit(bare[i]) ? '0' : 'A');
    sum += i % 2 == 0 ? kInOddPlaces[rank] - 'A' : rank;
  }
  return 'A' + (sum % 26) == bare[15] ? kByChance : kNone;
}

Likeness DutchBsn(std::string_view /*text*/, std::string_view bare) {
  return HasShape(bare, "999999999") && Weighed(bare, {9, 8, 7, 6, 5, 4, 3, 2, -1}) % 11 == 0 ? kIfNamed
                                                                                              : kNone;
}

Likeness PolishPesel(std::string_view text, std::string_view /*bare*/) {
  return HasShape(text, "99999999999") && IsMonthAndDay(Number(text, 2, 2) % 20, Number(text, 4, 2)) &&
                 Weighed(text, {1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1}) % 10 == 0
             ? kByChance
             : kNone;
}

Likeness SwedishPersonalNumber(std::string_view text, std::string_view bare) {
  if (!HasAnyShape(text, {"999999-9999", "99999999-9999", "9999999999", "999999999999"})) return kNone;
  const std::string_view last = bare.substr(bare.size() - 10);
  return IsMonthAndDay(Number(last, 2, 2), Number(last, 4, 2) % 60) && PassesLuhn(last) ? kByChance : kNone;
}

// Other registers use Luhn's check on nine digits too.
Likeness CanadianSin(std::string_view /*text*/, std::string_view bare) {
  return HasShape(bare, "999999999") && PassesLuhn(bare) ? kIfNamed : kNone;
}

Likeness BrazilianCpf(std::string_view text, std::string_view bare) {
  if (!HasAnyShape(text, {"999.999.999-99", "99999999999"}) ||
      Weighed(bare, {10, 9, 8, 7, 6, 5, 4, 3, 2}) * 10 % 11 % 10 != bare[9] - '0' ||
      Weighed(bare, {11, 10, 9, 8, 7, 6, 5, 4, 3, 2}) * 10 % 11 % 10 != bare[10] - '0')
    return kNone;
  return text == bare ? kByChance : kUnmistakable;
}

Likeness IndianAadhaar(std::string_view text, std::string_view bare) {
  return HasAnyShape(text, {"9999 9999 9999", "9999-9999-9999", "999999999999"}) && bare[0] >= '2' &&
                 PassesVerhoeff(bare)
             ? kByChance
             : kNone;
}

Likeness ChineseResidentId(std::string_view /*text*/, std::string_view bare) {
  if (!HasShape(bare, "99999999999999999*") || !IsBetween(Number(bare, 6, 2), 19, 20) ||
      !IsMonthAndDay(Number(bare, 10, 2), Number(bare, 12, 2)))
    return kNone;
  constexpr std::string_view kChecks = "10X98765432";
  return kChecks[Weighed(bare, {7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2}) % 11] == bare[17]
             ? kByChance
             : kNone;
}

// The cards whose first four digits are in a range.
struct Network {
  int first;
  int last;
  int min_digits;
  int max_digits;
};

constexpr auto kNetworks = std::to_array<Network>({
    {2200, 2720, 16, 16},  // Mir and Mastercard.
    {3000, 3059, 14, 16},  // Diners Club.
    {3400, 3499, 15, 15},  // American Express.
    {3528, 3589, 16, 19},  // JCB.
    {3600, 3699, 14, 16},  // Diners Club.
    {3700, 3799, 15, 15},  // American Express.
    {3800, 3999, 14, 16},  // Diners Club.
    {4000, 4999, 13, 19},  // Visa.
    {5000, 6999, 16, 19},  // Mastercard, Maestro, Discover and UnionPay.
});

}  // namespace

Likeness LikeEmail(std::string_view text) {
  const std::size_t at = text.find('@');
  const std::size_t dot = text.rfind('.');
  if (at == 0 || at == std::string_view::npos || dot == std::string_view::npos || dot < at + 2) return kNone;
  const auto is_of = [](std::string_view part, std::string_view more) {
    return std::ranges::all_of(
        part, [&](char c) { return IsLetter(c) || IsIn(c, more) || static_cast<unsigned char>(c) >= 0x80; });
  };
  const std::string top = ToLower(text.substr(dot + 1));
  const bool is_picture =
      std::ranges::count(Texts{"png", "jpg", "jpeg", "gif", "svg", "webp"}, top) > 0;  // a@2x.png
  return is_of(text.substr(0, at), "0123456789._%+-'=") && is_of(text.substr(at + 1), "0123456789.-") &&
                 top.size() >= 2 && is_of(top, "") && !is_picture
             ? kUnmistakable
             : kNone;
}

Likeness LikeIban(std::string_view text) {
  const std::string bare = Without(text, " -");
  if (bare.size() < 15 || bare.size() > 34 || !HasShape(bare, "AA99" + std::string(bare.size() - 4, '*')))
    return kNone;
  return Remainder(bare.substr(4) + bare.substr(0, 4), 97) == 1 ? kUnmistakable : kNone;
}

Likeness LikeCardNumber(std::string_view text) {
  const std::string bare = Without(text, " -");
  const auto issues_it = [&](const Network& network) {
    return IsBetween(Number(bare, 0, 4), network.first, network.last) &&
           IsBetween(static_cast<int>(bare.size()), network.min_digits, network.max_digits);
  };
  if (!AreDigits(bare) || text.starts_with('-') || std::ranges::none_of(kNetworks, issues_it) ||
      !PassesLuhn(bare))
    return kNone;
  return HasAnyShape(text, {"9999 9999 9999 9999", "9999-9999-9999-9999", "9999 999999 99999"})
             ? kUnmistakable
             : kByChance;
}

Likeness LikePhoneNumber(std::string_view text) {
  const bool is_international = text.starts_with('+') || text.starts_with("(+");
  const std::string bare = Without(text.substr(is_international ? text.find('+') + 1 : 0), " -./()");
  const bool is_amount = std::ranges::count(text, '.') == 1 || text.starts_with('-');
  if (bare.size() < 7 || bare.size() > 15 || !AreDigits(bare) || is_amount ||
      HasAnyShape(text, {"9999-99-99", "99/99/9999", "99.99.9999", "99-99-9999", "9999/99/99"}))
    return kNone;
  if (is_international && bare.size() >= 9 && bare[0] != '0') return kUnmistakable;
  if (HasAnyShape(text, {"(999) 999-9999", "(999)999-9999"})) return kUnmistakable;
  return HasAnyShape(text, {"999-999-9999", "999.999.9999", "9-999-999-9999", "99 99 99 99 99"}) ? kByChance
                                                                                                 : kIfNamed;
}

Likeness LikeNationalId(std::string_view text) {
  const std::string bare = Without(text, " -.");
  Likeness best = kNone;
  for (const auto like :
       {UnitedStatesSsn, BritishNino, SpanishDni, FrenchNir, ItalianFiscalCode, DutchBsn, PolishPesel,
        SwedishPersonalNumber, CanadianSin, BrazilianCpf, IndianAadhaar, ChineseResidentId})
    best = std::max(best, like(text, bare));
  return best;
}

}  // namespace lochan::governance
