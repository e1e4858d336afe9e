// Takes apart what a request spells as text. Pure.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/http.h"

namespace lochan::server {

// As in a form, where a plus is a space.
std::string DecodeWithSpaces(std::string_view text);
std::map<std::string, std::string> ParseForm(std::string_view text);

// As it was sent.
std::string_view PathOf(const HttpRequest& request);
std::map<std::string, std::string> QueryOf(const HttpRequest& request);
// Empty if it has none.
std::string BearerToken(const HttpRequest& request);

}  // namespace lochan::server
