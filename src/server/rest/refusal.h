// The errors of the Iceberg REST protocol.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "server/http.h"
#include "server/site.h"

namespace lochan::server {

// Clients go by the type, which names one of Java's exceptions, and by the first words of some messages.
struct Refusal : std::runtime_error {
  Refusal(int http_status, std::string error_type, const std::string& message)
      : std::runtime_error(message), status(http_status), type(std::move(error_type)) {}

  int status;
  std::string type;
};

inline Refusal BadRequest(const std::string& message) { return {400, "BadRequestException", message}; }

// Turns whatever `answer` throws into a response.
HttpResponse AnswerOrRefuse(Visit& visit, const std::function<HttpResponse()>& answer);

// By the request's bearer token. Throws a Refusal with the status 401.
governance::Warden SignIn(Site& site, const HttpRequest& request, Visit& visit,
                          const std::string& source = "rest");

// Throws a Refusal with the status 413.
std::string ReadBody(const HttpRequest& request, std::size_t max_bytes);

// Any bytes, as a JSON string.
std::string Quoted(std::string_view text);

}  // namespace lochan::server
