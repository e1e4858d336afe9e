// How a lake is served. Plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace lochan::server {

struct Endpoint {
  std::string host = "127.0.0.1";
  int port = 0;  // 0 for any that is free.

  bool IsLoopback() const {
    return (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string::npos) ||
           host == "::1" || host == "localhost";
  }
  std::string ToString() const {
    return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + std::to_string(port);
  }
};

// Files in PEM. Both are empty for no TLS.
struct Tls {
  std::string certificate_file;
  std::string key_file;

  bool IsOn() const { return !certificate_file.empty(); }
};

struct OidcOptions {
  std::string issuer;  // Empty if no such tokens are taken.
  std::string audience;
  std::string jwks_url;  // Empty to ask the issuer.
  std::string user_claim = "sub";
  std::string ca_file = {};
};

struct ServeOptions {
  Endpoint listen{.port = 8181};
  std::optional<Endpoint> flight;
  Tls tls;
  OidcOptions oidc;
  std::string vend_role;
  std::int64_t lease_s = 3600;
  std::int64_t shared_url_s = 3600;
  std::size_t max_body_bytes = std::size_t{16} << 20;
  std::size_t max_connections = 256;
  std::size_t max_queries = 32;
  std::int64_t query_timeout_ms = 600'000;
  std::string memory_limit;  // Empty for the engine's own.
};

}  // namespace lochan::server
