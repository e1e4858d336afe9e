// HTTP and TLS, by cpp-httplib, with a thread for each connection.
#include <httplib.h>
#include <jwt-cpp/base.h>

#include <algorithm>
#include <thread>

#include "lochan/error.h"
#include "server/http.h"

namespace lochan::server {
namespace {

constexpr int kStallS = 10;
constexpr int kIdleS = 5;
constexpr std::size_t kReadyThreads = 8;
constexpr std::size_t kWaitingConnections = 1024;
constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

std::string BasicCredentials(const std::string& authorization) {
  constexpr std::string_view kScheme = "Basic ";
  if (!authorization.starts_with(kScheme)) return "";
  try {
    return jwt::base::decode<jwt::alphabet::base64>(authorization.substr(kScheme.size()));
  } catch (const std::runtime_error&) {
    return "";
  }
}

std::optional<std::string> ReadBody(const httplib::Request& request, const httplib::ContentReader* reader,
                                    std::size_t max_bytes) {
  std::string body;
  if (reader == nullptr || request.is_multipart_form_data()) return body;
  if (request.get_header_value_u64("Content-Length") > max_bytes) return std::nullopt;
  const bool is_whole = (*reader)(
      [&](const char* bytes, std::size_t size) { return body.append(bytes, size).size() <= max_bytes; });
  return is_whole ? std::optional(std::move(body)) : std::nullopt;
}

httplib::ContentProviderWithoutLength Streaming(std::function<void(const SendBytes&)> stream) {
  return [stream = std::move(stream)](std::size_t /*offset*/, httplib::DataSink& sink) {
    try {
      // The library takes an empty part for the end.
      stream([&](std::string_view part) { return part.empty() || sink.write(part.data(), part.size()); });
    } catch (const std::exception&) {
      return false;
    }
    sink.done();
    return true;
  };
}

httplib::ContentProvider InPieces(RangedBody body) {
  return [body = std::move(body)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
    try {
      std::string piece(std::min(length, kPieceBytes), '\0');
      body.read(offset, piece);
      return sink.write(piece.data(), piece.size());
    } catch (const std::exception&) {
      return false;
    }
  };
}

void Answer(const HttpHandler& handler, const httplib::Request& in, httplib::Response& out,
            const httplib::ContentReader* reader) {
  HttpRequest request{.method = in.method, .target = in.target, .peer = in.remote_addr};
  for (const auto& [name, value] : in.headers) {
    std::string lower = name;
    std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
    request.headers.emplace(std::move(lower), value);
  }
  request.basic_credentials = BasicCredentials(request.Header("authorization"));
  request.read_body = [&](std::size_t max_bytes) { return ReadBody(in, reader, max_bytes); };
  HttpResponse response = handler(request);
  out.status = response.status;
  for (const auto& [name, value] : response.headers) out.set_header(name, value);
  if (response.stream) {
    out.set_chunked_content_provider(response.content_type, Streaming(std::move(response.stream)));
  } else if (response.ranged && response.ranged->size_bytes > 0) {
    if (!in.ranges.empty()) out.status = httplib::PartialContent_206;
    out.set_header("Accept-Ranges", "bytes");
    out.set_content_provider(response.ranged->size_bytes, response.content_type, InPieces(*response.ranged));
  } else if (!response.body.empty()) {
    out.set_content(std::move(response.body), response.content_type);
  }
}

std::unique_ptr<httplib::Server> MakeServer(const Tls& tls) {
  if (!tls.IsOn()) return std::make_unique<httplib::Server>();
  auto server = std::make_unique<httplib::SSLServer>(tls.certificate_file.c_str(), tls.key_file.c_str());
  if (server->is_valid()) return server;
  throw Error(ErrorCode::kInvalid, {.what = "the certificate or its key cannot be read, or they do not match",
                                    .where = tls.certificate_file + " and " + tls.key_file,
                                    .next = "give both in PEM, and the key without a password"});
}

class HttpListener final : public Listener {
 public:
  HttpListener(const ServeOptions& options, HttpHandler handler)
      : handler_(std::move(handler)), server_(MakeServer(options.tls)), port_(options.listen.port) {
    Configure(options);
    const std::string& host = options.listen.host;
    const bool takes_any = port_ == 0;
    if (takes_any) port_ = server_->bind_to_any_port(host);
    if (takes_any ? port_ < 0 : !server_->bind_to_port(host, port_)) {
      throw Error(ErrorCode::kIo, {.what = "cannot listen on " + options.listen.ToString(),
                                   .next = "stop what is using the port, or choose another with --listen"});
    }
    thread_ = std::jthread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
  }

  ~HttpListener() override { server_->stop(); }

  int Port() const override { return port_; }

 private:
  void Configure(const ServeOptions& options) {
    const auto plain = [this](const httplib::Request& in, httplib::Response& out) {
      Answer(handler_, in, out, nullptr);
    };
    const auto reading = [this](const httplib::Request& in, httplib::Response& out,
                                const httplib::ContentReader& reader) { Answer(handler_, in, out, &reader); };
    server_->Get(".*", plain)
        .Post(".*", reading)
        .Delete(".*", reading)
        .Put(".*", reading)
        .Patch(".*", reading);
    // Such a request has no body, but the library would take the connection's next request for one.
    server_->set_pre_routing_handler([](const httplib::Request& in, httplib::Response& /*out*/) {
      if (!in.has_header("Content-Length") && !in.has_header("Transfer-Encoding"))
        const_cast<httplib::Request&>(in).set_header("Content-Length", "0");  // NOLINT(*-const-cast)
      return httplib::Server::HandlerResponse::Unhandled;
    });
    server_->new_task_queue = [most = options.max_connections] {
      return new httplib::ThreadPool(std::min(kReadyThreads, most), most, kWaitingConnections);
    };
    // The library would also let a second server share the port, and take half of the requests.
    server_->set_socket_options([](socket_t socket) {
      constexpr int kYes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &kYes, sizeof(kYes));
    });
    server_->set_tcp_nodelay(true)
        .set_payload_max_length(options.max_body_bytes)
        .set_read_timeout(kStallS)
        .set_write_timeout(kStallS)
        .set_keep_alive_timeout(kIdleS)
        .set_keep_alive_max_count(10'000);
  }

  const HttpHandler handler_;
  const std::unique_ptr<httplib::Server> server_;
  int port_;
  std::jthread thread_;
};

}  // namespace
}  // namespace lochan::server

extern "C" lochan::server::Listener* LochanListenForHttp(const lochan::server::ServeOptions& options,
                                                         const lochan::server::HttpHandler& handler) {
  return new lochan::server::HttpListener(options, handler);
}
