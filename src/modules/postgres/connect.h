// What the catalog and loads share of libpq.
#pragma once

#include <libpq-fe.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>

namespace lochan {

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

// A message's later lines may quote a row, and so a secret.
inline std::string FirstLine(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

// The URI's own settings go before those that stand before it.
inline constexpr std::array<const char*, 7> kConnectKeys = {"connect_timeout",
                                                            "tcp_user_timeout",
                                                            "keepalives_idle",
                                                            "fallback_application_name",
                                                            "dbname",
                                                            "client_encoding",
                                                            nullptr};

inline std::array<const char*, 7> ConnectValues(const std::string& uri) {
  return {"10", "60000", "30", "lochan", uri.c_str(), "UTF8", nullptr};
}

}  // namespace lochan
