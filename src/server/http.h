// HTTP as the server's routes see it. The module `serve` does the listening.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/options.h"

namespace lochan::server {

struct HttpRequest {
  std::string method;
  std::string target;  // The path and the query, as they were sent.
  std::string peer;
  std::map<std::string, std::string> headers;  // By name in lower case.
  std::string basic_credentials = {};          // "user:password", if it signs in that way.
  // For one call, which a route makes only once it knows the user. Nullopt if it is longer, or breaks off.
  std::function<std::optional<std::string>(std::size_t max_bytes)> read_body;

  // Empty if it is absent.
  std::string Header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

// Sends the next part of a body. Returns false once the client has gone.
using SendBytes = std::function<bool(std::string_view)>;

// A body of which the client may ask for ranges.
struct RangedBody {
  std::size_t size_bytes = 0;
  std::function<void(std::size_t offset, std::span<char> buffer)> read;
};

struct HttpResponse {
  int status = 200;
  std::string body = {};
  std::map<std::string, std::string> headers = {};
  std::string content_type = "application/json";
  // Either takes the place of `body`. They are called after the handler has returned, and never for HEAD. If
  // one throws, the connection is cut, so that the client cannot take a part for the whole.
  std::function<void(const SendBytes&)> stream = {};
  std::optional<RangedBody> ranged = {};
};

// Called on many threads. It does not throw.
using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

// It serves from when it is made. Destroying it waits for the requests that are running.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual int Port() const = 0;
};

// What the module exports, with C linkage. The caller owns the result. Throws kIo or kInvalid.
using ListenForHttp = Listener*(const ServeOptions& options, const HttpHandler& handler);

}  // namespace lochan::server
