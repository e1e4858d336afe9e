// Google Cloud Storage, through its JSON API: the XML one has no create-if-absent for every kind of upload.
#include <fmt/format.h>

#include <chrono>
#include <sstream>
#include <utility>

#include "google_tokens.h"
#include "http.h"

namespace lochan::web {
namespace {

constexpr std::string_view kGoogle = "https://storage.googleapis.com";
constexpr int kResumeIncomplete = 308;

std::string EndpointOf(const BucketOptions& options) {
  std::string endpoint = options.Setting("endpoint", {"STORAGE_EMULATOR_HOST"});
  if (endpoint.empty()) return std::string(kGoogle);
  if (endpoint.ends_with('/')) endpoint.pop_back();
  return endpoint.find("://") == std::string::npos ? "http://" + endpoint : endpoint;
}

ObjectInfo InfoOf(const nlohmann::json& object) {
  std::chrono::sys_time<std::chrono::nanoseconds> updated;
  std::string time = object.at("updated");
  if (time.ends_with('Z')) time.replace(time.size() - 1, 1, "+00:00");
  std::istringstream(time) >> std::chrono::parse("%FT%T%Ez", updated);
  return {object.at("name"), std::strtoll(object.value("size", "0").c_str(), nullptr, 10),
          std::chrono::floor<std::chrono::milliseconds>(updated).time_since_epoch().count(),
          object.value("generation", "")};
}

Response Checked(Response response) {
  if (response.IsOk()) return response;
  const std::string message = response.TextAt("/error/message");
  if (response.status == 404 && message.find("bucket does not exist") != std::string::npos)
    throw NoSuchBucket();
  throw RefusalOf(response.status, message);
}

class Api {
 public:
  explicit Api(const BucketOptions& options)
      : endpoint_(EndpointOf(options)),
        bucket_(options.address.authority),
        http_(options.ca_file),
        tokens_(options, http_, IsEmulated()) {}

  bool IsEmulated() const { return endpoint_ != kGoogle; }
  std::string Url(std::string_view path) const { return endpoint_ + std::string(path); }
  std::string ObjectsPath() const { return "/storage/v1/b/" + bucket_ + "/o"; }
  std::string PathOf(const std::string& key) const { return ObjectsPath() + "/" + Escape(key); }

  // A request that was refused for its token had no effect, so it is sent again with a new one.
  Response Send(const Request& request) {
    const std::string token = tokens_.Current();
    Response response = SendWith(token, request);
    return response.status == 401 && tokens_.Discard(token) ? SendWith(tokens_.Current(), request) : response;
  }

 private:
  Response SendWith(const std::string& token, Request request) {
    if (!token.empty()) request.headers.push_back("Authorization: Bearer " + token);
    return http_.Send(request);
  }

  const std::string endpoint_;
  const std::string bucket_;
  Http http_;
  GoogleTokens tokens_;
};

class GcsUpload final : public Upload {
 public:
  GcsUpload(Api& api, std::string key, PutMode mode, std::string write_id)
      : api_(api), key_(std::move(key)), mode_(mode), write_id_(std::move(write_id)) {}

  // Bytes that are sent twice are taken once.
  void AddPart(std::string_view bytes) override {
    if (session_.empty()) {
      session_ = Checked(Start("resumable", "application/json", Description())).Header("location");
      if (session_.empty()) throw NoAnswer("it named no place for the upload");
    }
    const Response response = SendChunk(bytes, "*");
    if (response.status != kResumeIncomplete) Checked(response);
    if (!response.Header("range").ends_with(fmt::format("-{}", sent_ + bytes.size() - 1)))
      throw NoAnswer("it kept only some of a part");
    sent_ += bytes.size();
  }

  PutResult Complete(std::string_view rest) override {
    const Response response =
        session_.empty() ? SendWhole(rest) : SendChunk(rest, std::to_string(sent_ + rest.size()));
    if (response.status == 412) return PutResult::kAlreadyExists;
    if (response.status == kResumeIncomplete) throw NoAnswer("it kept only some of a part");
    if (response.status == 404) throw NoSuchBucket();
    Checked(response);
    return PutResult::kWritten;
  }

  bool HasLanded() override {
    const Response response = api_.Send({.url = api_.Url(api_.PathOf(key_))});
    return response.status != 404 && Checked(response).Parse([&](const nlohmann::json& object) {
      return object.value("metadata", nlohmann::json::object()).value(kWriteIdKey, "") == write_id_;
    });
  }

  void Abort() override {
    if (!session_.empty()) api_.Send({.method = "DELETE", .url = session_});
  }

 private:
  std::string Description() const {
    const nlohmann::json object = {{"name", key_}, {"metadata", {{kWriteIdKey, write_id_}}}};
    try {
      return object.dump();
    } catch (const nlohmann::json::exception&) {
      throw Error(ErrorCode::kInvalid, {.what = "an object's name must be UTF-8"});
    }
  }

  Response Start(std::string_view kind, const std::string& content_type, std::string_view body) {
    const std::string generation = mode_ == PutMode::kCreate ? "0" : ReplacedVersion();
    return api_.Send(
        {.method = "POST",
         .url = api_.Url(fmt::format("/upload{}?uploadType={}{}{}", api_.ObjectsPath(), kind,
                                     generation.empty() ? "" : "&ifGenerationMatch=", generation)),
         .headers = {"Content-Type: " + content_type},
         .body = body});
  }

  Response SendWhole(std::string_view bytes) {
    const std::string boundary = "lochan" + write_id_;
    return Start("multipart", "multipart/related; boundary=" + boundary,
                 fmt::format("--{0}\r\nContent-Type: application/json\r\n\r\n{1}\r\n"
                             "--{0}\r\nContent-Type: application/octet-stream\r\n\r\n{2}\r\n--{0}--\r\n",
                             boundary, Description(), bytes));
  }

  Response SendChunk(std::string_view bytes, std::string_view total) {
    return api_.Send(
        {.method = "PUT",
         .url = session_,
         .headers = {fmt::format("Content-Range: bytes {}-{}/{}", sent_, sent_ + bytes.size() - 1, total),
                     "Content-Type: application/octet-stream"},
         .body = bytes});
  }

  Api& api_;
  const std::string key_;
  const PutMode mode_;
  const std::string write_id_;
  std::string session_;
  std::size_t sent_ = 0;
};

class GcsBucket final : public Bucket {
 public:
  explicit GcsBucket(const BucketOptions& options) : api_(options) {}

  Piece Read(const std::string& key, const ByteRange& range, const std::string& version) override {
    Request request{.url = api_.Url(api_.PathOf(key) + "?alt=media"), .takes_cut_answer = true};
    // Without this, an object that is stored compressed would come unpacked, and whole.
    request.headers.emplace_back("Accept-Encoding: gzip");
    if (!range.IsWholeObject()) request.headers.push_back("Range: " + range.Header());
    Response response = Checked(api_.Send(request));
    Piece piece{std::move(response.body), response.Header("x-goog-generation"), response.is_cut};
    if (!version.empty() && piece.version != version) throw RefusalOf(412, "");
    return piece;
  }

  ObjectInfo Stat(const std::string& key) override {
    return Checked(api_.Send({.url = api_.Url(api_.PathOf(key))})).Parse(InfoOf);
  }

  Page List(const PageRequest& request) override {
    const Response response = api_.Send(
        {.url = api_.Url(fmt::format("{}?prefix={}&startOffset={}&pageToken={}{}", api_.ObjectsPath(),
                                     Escape(request.prefix + request.name_start), Escape(request.after),
                                     Escape(request.token),
                                     request.depth == ListDepth::kChildren ? "&delimiter=%2F" : ""))});
    if (response.status == 404) throw NoSuchBucket();
    return Checked(response).Parse([](const nlohmann::json& listing) {
      Page page{.folders = listing.value("prefixes", std::vector<std::string>()),
                .next_token = listing.value("nextPageToken", "")};
      for (const auto& object : listing.value("items", nlohmann::json::array()))
        page.objects.push_back(InfoOf(object));
      return page;
    });
  }

  std::unique_ptr<Upload> NewUpload(const std::string& key, PutMode mode,
                                    const std::string& write_id) override {
    return std::make_unique<GcsUpload>(api_, key, mode, write_id);
  }

  void Delete(std::span<const std::string> keys) override {
    if (keys.size() > 1) return DeleteBatch(keys);
    const Response response = api_.Send({.method = "DELETE", .url = api_.Url(api_.PathOf(keys[0]))});
    if (response.status != 404) Checked(response);
  }

  std::size_t MaxDeletes() const override { return 100; }
  bool IsClone() const override { return api_.IsEmulated(); }

 private:
  // The answer holds an answer for each request.
  void DeleteBatch(std::span<const std::string> keys) {
    std::string body;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      body += fmt::format(
          "--batch\r\nContent-Type: application/http\r\nContent-ID: <{}>\r\n\r\nDELETE {} "
          "HTTP/1.1\r\n\r\n\r\n",
          i, api_.PathOf(keys[i]));
    }
    body += "--batch--\r\n";
    std::istringstream lines(Checked(api_.Send({.method = "POST",
                                                .url = api_.Url("/batch/storage/v1"),
                                                .headers = {"Content-Type: multipart/mixed; boundary=batch"},
                                                .body = body}))
                                 .body);
    std::size_t answers = 0;
    for (std::string line; std::getline(lines, line);) {
      std::string protocol;
      int status = 0;
      if (!(std::istringstream(line) >> protocol >> status) || !protocol.starts_with("HTTP/")) continue;
      if (status / 100 != 2 && status != 404) throw RefusalOf(status, "a file was not deleted");
      ++answers;
    }
    if (answers != keys.size()) throw NoAnswer("it did not answer for every file");
  }

  Api api_;
};

}  // namespace
}  // namespace lochan::web

extern "C" lochan::Bucket* LochanOpenGcs(const lochan::BucketOptions& options) {
  return new lochan::web::GcsBucket(options);
}
