// Small string helpers. Letter case is ASCII case, as it is for names in queries.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lochan {

std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);

// Two lower-case digits a byte.
std::string ToHex(std::string_view bytes);
std::string ToBase64(std::string_view bytes);

// "1 row", "3 rows".
std::string Counted(std::int64_t count, std::string_view noun);

}  // namespace lochan
