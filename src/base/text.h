// Small string helpers. Letter case is ASCII case, as it is for names in queries.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lochan {

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsLetter(char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); }

std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);

// Keeps empty parts, but empty text has none.
std::vector<std::string> SplitAt(std::string_view text, char separator);
// At commas, without the spaces around each item, and without empty items.
std::vector<std::string> SplitList(std::string_view text);

// Two lower-case digits a byte.
std::string ToHex(std::string_view bytes);
std::string ToBase64(std::string_view bytes);

// "1 row", "3 rows".
std::string Counted(std::int64_t count, std::string_view noun);

}  // namespace lochan
