// One file from a web site, streamed. Redirects are followed here, so that each new place is asked about.
#include <arpa/inet.h>
#include <curl/curl.h>

#include <exception>
#include <memory>
#include <new>

#include "storage/bucket.h"
#include "storage/servers.h"

namespace lochan::web {
namespace {

constexpr int kMaxRedirects = 10;
// Of the page that comes with a redirect or an error.
constexpr std::size_t kMaxUnwantedBytes = 1 << 20;

class Url {
 public:
  explicit Url(const std::string& text) {
    if (text.find('\0') != std::string::npos ||
        curl_url_set(parts_.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) {
      throw Error(ErrorCode::kInvalid, {.what = "the web address cannot be read",
                                        .next = "write it as https://host/file, with %20 for a space"});
    }
  }

  CURLU* Parts() const { return parts_.get(); }
  bool IsSecure() const { return Part(CURLUPART_SCHEME) == "https"; }

  bool IsLoopback() const {
    in_addr address = {};
    if (inet_pton(AF_INET, Host().c_str(), &address) == 1)
      return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    return Host() == "localhost" || Host() == "[::1]";
  }

  std::string Label() const {
    const std::string port = Part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
    return Part(CURLUPART_SCHEME) + "://" + Host() + (port.empty() ? "" : ':' + port) + Part(CURLUPART_PATH);
  }

 private:
  std::string Part(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    curl_url_get(parts_.get(), part, &text, flags);
    const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
    return text != nullptr ? text : "";
  }

  std::string Host() const {
    std::string host = Part(CURLUPART_HOST);
    for (char& c : host) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return host;
  }

  std::unique_ptr<CURLU, void (*)(CURLU*)> parts_{curl_url(), curl_url_cleanup};
};

class Transfer {
 public:
  Transfer(const DownloadRequest& request, const Url& url) : request_(request) {
    CURL* curl = curl_.get();
    if (curl == nullptr) throw std::bad_alloc();
    for (const std::string& header : request.headers) curl_slist_append(headers_.get(), header.c_str());
    curl_easy_setopt(curl, CURLOPT_CURLU, url.Parts());
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Take);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, IsCancelled);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, this);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, long{kConnectTimeoutS});
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, long{kStallTimeoutS});
    if (url.IsLoopback()) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    if (!request.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, request.ca_file.c_str());
  }

  void Run() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    request_.cancellation.ThrowIfRequested();
    if (code == CURLE_OK || (Status() != 0 && Status() != 200)) return;
    const std::string reason = curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
      throw Error(ErrorCode::kIo,
                  {.what = "cannot trust the server: " + reason,
                   .next = "set SSL_CERT_FILE to a file that holds its authority's certificate"});
    }
    throw Error(
        ErrorCode::kBusy,
        {.what = (Status() == 0 ? "the server did not answer: " : "the download was cut off: ") + reason,
         .next = "nothing was loaded; try again"});
  }

  long Status() const {
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  // These two are empty if there is none.
  std::string Redirect() const {
    const char* url = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_URL, &url);
    return url != nullptr ? url : "";
  }

  std::string Header(const char* name) const {
    curl_header* header = nullptr;
    return curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value
                                                                                          : "";
  }

 private:
  static std::size_t Take(char* bytes, std::size_t /*one*/, std::size_t size, void* data) {
    Transfer& self = *static_cast<Transfer*>(data);
    if (self.Status() != 200)
      return (self.unwanted_bytes_ += size) < kMaxUnwantedBytes ? size : CURL_WRITEFUNC_ERROR;
    try {
      self.request_.take({bytes, size});
      return size;
    } catch (...) {
      self.failure_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  static int IsCancelled(void* data, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                         curl_off_t /*sent*/) {
    return static_cast<int>(static_cast<Transfer*>(data)->request_.cancellation.Requested());
  }

  const DownloadRequest& request_;
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{
      curl_slist_append(nullptr, "User-Agent: lochan"), curl_slist_free_all};
  const std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::exception_ptr failure_;
  std::size_t unwanted_bytes_ = 0;
};

// What it sent may quote the address, and so is not shown.
Error Refusal(long status) {
  const std::string what = "the server answered with the status " + std::to_string(status);
  if (status == 404 || status == 410)
    return {ErrorCode::kNotFound, {.what = what + ": there is no such file"}};
  if (status == 401 || status == 403)
    return {ErrorCode::kIo, {.what = what, .next = "check the password, or the signature, in the address"}};
  return {status == 429 || status >= 500 ? ErrorCode::kBusy : ErrorCode::kIo, {.what = what}};
}

Downloaded Follow(const DownloadRequest& request) {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  std::string next = request.url;
  bool is_on_loopback = true;
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    const Url url(next);
    is_on_loopback &= url.IsLoopback();
    if (!url.IsSecure() && !(is_on_loopback && url.Label().starts_with("http:"))) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = (redirects > 0 ? "it leads to " : "it is ") + url.Label() + ", which is not https",
                   .next = "use an https address, or download the file and load that"});
    }
    request.admit(url.Label());
    Transfer transfer(request, url);
    transfer.Run();
    const long status = transfer.Status();
    if (status == 200 || (status == 304 && !request.headers.empty()))
      return {status == 304, transfer.Header("ETag"), transfer.Header("Last-Modified"),
              transfer.Header("Content-Type")};
    next = transfer.Redirect();
    if (next.empty()) throw Refusal(status);
  }
  throw Error(ErrorCode::kLimit,
              {.what = "it is redirected more than " + std::to_string(kMaxRedirects) + " times"});
}

}  // namespace
}  // namespace lochan::web

extern "C" void LochanLabelUrl(const std::string& url, std::string& label) {
  label = lochan::web::Url(url).Label();
}

extern "C" void LochanDownload(const lochan::DownloadRequest& request, lochan::Downloaded& result) {
  result = lochan::web::Follow(request);
}
