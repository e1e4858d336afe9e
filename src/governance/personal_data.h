// Tells from a sample whether a column holds personal data. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace lochan::governance {

struct PersonalData {
  std::string_view kind;     // email, iban, national_id, card_number or phone.
  std::string_view plural;   // For people: "e-mail addresses".
  std::int64_t matches = 0;  // How many of the values are such.
};

// `values` are some of the column's, without blanks around them. Most of them must be of one kind. Where any
// number could pass for one by chance it takes several, or a column's name that says so.
std::optional<PersonalData> FindPersonalData(std::string_view column_name,
                                             const std::set<std::string>& values);

}  // namespace lochan::governance
