// A connection to a broker, with TLS or without, through libcurl. One thread at a time, except for Await.
#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/cancellation.h"

namespace lochan::amqp {

inline constexpr int kAnswerTimeoutS = 10;

struct Address {
  bool is_secure = false;
  std::string host_and_port;
  std::string virtual_host;
};

// Throws kInvalid.
Address ParseAddress(const std::string& url);

// Methods throw kBusy if the connection fails.
class Socket {
 public:
  Socket(const Address& address, const std::string& ca_file, const Cancellation& cancellation);

  void Send(std::string_view bytes);
  // Appends some of what has come, without waiting. Returns whether anything had.
  bool Receive(std::string& bytes);
  // For a moment, or until poll(2) has one of these events.
  void Await(short events) const;

  Error Lost(std::string_view why) const;

 private:
  const std::string label_;
  std::unique_ptr<CURL, void (*)(CURL*)> curl_;
  curl_socket_t descriptor_ = CURL_SOCKET_BAD;
};

}  // namespace lochan::amqp
