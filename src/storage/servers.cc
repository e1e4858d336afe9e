#include "storage/servers.h"

#include <algorithm>

#include "base/text.h"

namespace lochan {

bool IsWebAddress(std::string_view text) {
  return EqualsIgnoreCase(text.substr(0, 8), "https://") || EqualsIgnoreCase(text.substr(0, 7), "http://");
}

bool IsPostgresAddress(std::string_view text) {
  return text.starts_with("postgresql://") || text.starts_with("postgres://");
}

std::string GrantedAddress(std::string_view text) {
  const std::size_t host = text.find("://") + 3;
  const std::size_t path = std::min(text.find('/', host), text.size());
  if (text.find('@') < path || text.find_first_of("?#") != std::string_view::npos || path == host) {
    throw Error(ErrorCode::kInvalid,
                {.what = "a grant takes a server's address with no user, password or query"});
  }
  const std::string start = IsPostgresAddress(text) ? "postgresql://" : ToLower(text.substr(0, host));
  return start + ToLower(text.substr(host, path - host)) +
         std::string(text.substr(0, text.find_last_not_of('/') + 1).substr(path));
}

}  // namespace lochan
