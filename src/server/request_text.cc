#include "server/request_text.h"

#include <algorithm>

#include "base/text.h"
#include "storage/location.h"

namespace lochan::server {

std::string DecodeWithSpaces(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return PercentDecode(spaced);
}

std::map<std::string, std::string> ParseForm(std::string_view text) {
  std::map<std::string, std::string> fields;
  for (const std::string& field : SplitAt(text, '&')) {
    const std::size_t equals = std::min(field.find('='), field.size());
    fields[DecodeWithSpaces(field.substr(0, equals))] =
        DecodeWithSpaces(field.substr(std::min(equals + 1, field.size())));
  }
  return fields;
}

std::string_view PathOf(const HttpRequest& request) {
  return std::string_view(request.target).substr(0, request.target.find('?'));
}

std::map<std::string, std::string> QueryOf(const HttpRequest& request) {
  const std::size_t mark = request.target.find('?');
  return ParseForm(mark == std::string::npos ? "" : request.target.substr(mark + 1));
}

std::string BearerToken(const HttpRequest& request) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = request.Header("authorization");
  return EqualsIgnoreCase(header.substr(0, kScheme.size()), kScheme) ? header.substr(kScheme.size()) : "";
}

}  // namespace lochan::server
