#include "socket.h"

#include <fmt/format.h>
#include <poll.h>

#include <array>
#include <new>

namespace lochan::amqp {
namespace {

constexpr int kWaitSliceMs = 50;

// Empty if the URL has none.
std::string PartOf(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, CURLU_URLDECODE);
  const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
  return text == nullptr ? "" : text;
}

int IsCancelled(void* cancellation, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                curl_off_t /*sent*/) {
  return static_cast<const Cancellation*>(cancellation)->Requested() ? 1 : 0;
}

CURL* NewCurl() {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  if (CURL* curl = curl_easy_init()) return curl;
  throw std::bad_alloc();
}

}  // namespace

Address ParseAddress(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parts(curl_url(), curl_url_cleanup);
  const bool is_url =
      curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
  const std::string scheme = PartOf(parts.get(), CURLUPART_SCHEME);
  if (!is_url || (scheme != "amqp" && scheme != "amqps")) {
    throw Error(ErrorCode::kInvalid, {.what = "that is no address of an AMQP broker",
                                      .next = "write amqp://HOST:PORT/VIRTUAL_HOST, or amqps:// for TLS"});
  }
  const bool is_secure = scheme == "amqps";
  std::string port = PartOf(parts.get(), CURLUPART_PORT);
  if (port.empty()) port = is_secure ? "5671" : "5672";
  const std::string path = PartOf(parts.get(), CURLUPART_PATH);
  return {is_secure, PartOf(parts.get(), CURLUPART_HOST) + ':' + port,
          path.size() > 1 ? path.substr(1) : "/"};
}

Socket::Socket(const Address& address, const std::string& ca_file, const Cancellation& cancellation)
    : label_(address.host_and_port), curl_(NewCurl(), curl_easy_cleanup) {
  CURL* curl = curl_.get();
  // It sends no request, so the scheme says only whether to use TLS.
  curl_easy_setopt(curl, CURLOPT_URL, ((address.is_secure ? "https://" : "http://") + label_).c_str());
  curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
  curl_easy_setopt(curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, long{kAnswerTimeoutS});
  if (!ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file.c_str());
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, IsCancelled);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &cancellation);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
  cancellation.ThrowIfRequested();
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
    throw Error(ErrorCode::kIo,
                {.what = fmt::format("cannot trust the broker at {}: {}", label_, curl_easy_strerror(code)),
                 .next = "set SSL_CERT_FILE to a file that holds its authority's certificate"});
  }
  if (code != CURLE_OK) throw Lost(curl_easy_strerror(code));
  curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &descriptor_);
}

void Socket::Send(std::string_view bytes) {
  for (int waited_ms = 0; !bytes.empty();) {
    std::size_t sent = 0;
    const CURLcode code = curl_easy_send(curl_.get(), bytes.data(), bytes.size(), &sent);
    if (code != CURLE_OK && code != CURLE_AGAIN) throw Lost(curl_easy_strerror(code));
    bytes.remove_prefix(sent);
    if (sent > 0) continue;
    waited_ms += kWaitSliceMs;
    if (waited_ms > kAnswerTimeoutS * 1000) throw Lost("it takes nothing");
    Await(POLLOUT);
  }
}

bool Socket::Receive(std::string& bytes) {
  std::array<char, 64 << 10> buffer;  // NOLINT(*-member-init): only what was received is read.
  std::size_t size = 0;
  const CURLcode code = curl_easy_recv(curl_.get(), buffer.data(), buffer.size(), &size);
  if (code == CURLE_AGAIN) return false;
  if (code != CURLE_OK) throw Lost(curl_easy_strerror(code));
  if (size == 0) throw Lost("it closed the connection");
  bytes.append(buffer.data(), size);
  return true;
}

void Socket::Await(short events) const {
  pollfd watched{.fd = descriptor_, .events = events};
  poll(&watched, 1, kWaitSliceMs);
}

Error Socket::Lost(std::string_view why) const {
  return {ErrorCode::kBusy,
          {.what = fmt::format("cannot reach the broker at {}: {}", label_, why),
           .next = "check that it is up, and try again"}};
}

}  // namespace lochan::amqp
