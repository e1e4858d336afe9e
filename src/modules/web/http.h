// Single HTTP requests through libcurl, over connections that are kept. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "storage/bucket.h"

namespace lochan::web {

struct Request {
  std::string method = "GET";
  std::string url;
  std::vector<std::string> headers = {};
  std::string_view body = {};
  // Whether a successful answer that breaks off is returned as far as it came.
  bool takes_cut_answer = false;
  // For Signature Version 4: aws:amz:REGION:SERVICE, and KEY_ID:SECRET.
  std::string aws_scope = {};
  std::string aws_keys = {};
  int timeout_s = 0;  // As in WebRequest.
};

struct Response {
  int status = 0;
  std::map<std::string, std::string> headers = {};  // By name in lower case.
  std::string body = {};
  bool is_cut = false;

  bool IsOk() const { return status / 100 == 2; }
  // Empty if it is absent.
  std::string Header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
  // A text in a JSON body, such as "/error/message". Empty if there is none.
  std::string TextAt(const char* pointer) const;

  // Calls `read` on the body as JSON. One that it cannot read counts as no answer.
  template <typename Read>
  auto Parse(const Read& read) const {
    try {
      return read(nlohmann::json::parse(body));
    } catch (const nlohmann::json::exception&) {
      throw NoAnswer("what it sent makes no sense");
    }
  }
};

class Http {
 public:
  // With `negotiates`, a server that asks for Kerberos gets the user's ticket.
  explicit Http(std::string ca_file, bool negotiates = false);

  // Follows no redirect. Throws as storage/bucket.h says if no answer comes; the error never holds the URL.
  Response Send(const Request& request);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Handle TakeHandle();

  const std::string ca_file_;
  const bool negotiates_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

// Percent-encodes all but letters, digits and `-_.~`.
std::string Escape(std::string_view text);

}  // namespace lochan::web
