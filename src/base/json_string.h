// Text as a JSON string, for the writers that must keep numbers or foreign parts exactly as they came. Pure.
#pragma once

#include <string>
#include <string_view>

namespace lochan {

void AppendJsonString(std::string_view text, std::string& out);
// Throws kBadValue unless `text` is UTF-8.
std::string JsonString(std::string_view text);

}  // namespace lochan
