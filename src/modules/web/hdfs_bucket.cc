// HDFS, through WebHDFS. A file is visible while it is written, so it gets a hidden name and is then renamed.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/scratch_file.h"
#include "http.h"

namespace lochan::web {
namespace {

constexpr int kRedirect = 307;

// hdfs:// names the port of another protocol, so WebHDFS is sought at its usual one.
std::string EndpointOf(const BucketOptions& options) {
  std::string endpoint = options.Setting("endpoint");
  if (endpoint.ends_with('/')) endpoint.pop_back();
  if (!endpoint.empty()) return endpoint;
  const auto& [service, scheme, authority, key] = options.address;
  const std::size_t colon = authority.ends_with(']') ? std::string::npos : authority.rfind(':');
  const bool is_secure = scheme == "swebhdfs";
  const bool has_port = scheme != "hdfs" && colon != std::string::npos;
  return fmt::format("{}://{}", is_secure ? "https" : "http",
                     has_port ? authority : authority.substr(0, colon) + (is_secure ? ":9871" : ":9870"));
}

std::string IdentityOf(const BucketOptions& options) {
  if (!options.Setting("token").empty()) return "&delegation=" + Escape(options.Setting("token"));
  const std::string user = options.Setting("user", {"HADOOP_USER_NAME", "USER"});
  return user.empty() ? "" : "&user.name=" + Escape(user);
}

std::string ExceptionOf(const Response& response) { return response.TextAt("/RemoteException/exception"); }

// Nearly every failure has the status 403.
Response Checked(Response response) {
  if (response.IsOk()) return response;
  const std::string exception = ExceptionOf(response);
  std::string message = response.TextAt("/RemoteException/message");
  message = exception == "InvalidToken" ? "" : message.substr(0, message.find('\n'));
  const auto says = [&](const char* text) { return message.find(text) != std::string::npos; };
  const Error refusal = RefusalOf(response.status, exception + " " + message);
  if (exception == "ParentNotDirectoryException" || says("not a directory"))
    throw Error(ErrorCode::kNotFound, {.what = "a file stands where a folder should"});
  if (exception == "EOFException" || says("out of the range")) throw RefusalOf(416, message);
  // A 404 of some other server says nothing about the file.
  if (response.status == 404 && exception.empty())
    throw Error(ErrorCode::kIo, {.what = "the endpoint is not WebHDFS"});
  for (const char* passing : {"StandbyException", "RetriableException", "SafeModeException",
                              "AlreadyBeingCreatedException", "RecoveryInProgressException"}) {
    if (exception == passing) throw Error(ErrorCode::kBusy, {.what = refusal.Text().what});
  }
  throw Error(refusal);
}

ObjectInfo InfoOf(std::string key, const nlohmann::json& status) {
  return {std::move(key), status.at("length"), status.at("modificationTime")};
}

class NameNode {
 public:
  explicit NameNode(const BucketOptions& options)
      : endpoint_(EndpointOf(options)), identity_(IdentityOf(options)), http_(options.ca_file, true) {}

  Response Ask(const char* method, const std::string& key, const std::string& query) {
    return http_.Send({.method = method, .url = Url(key, query)});
  }

  // The name node sends the caller on to a data node, which moves the bytes.
  Response Transfer(const char* method, const std::string& key, const std::string& query,
                    std::string_view bytes = {}) {
    Request request{
        .method = method, .url = Url(key, query), .takes_cut_answer = std::string_view(method) == "GET"};
    Response response = http_.Send(request);
    if (response.status != kRedirect) {
      if (!request.takes_cut_answer && response.IsOk()) throw NoAnswer("it named no data node");
      return Checked(std::move(response));
    }
    request.url = response.Header("location");
    request.headers = {"Content-Type: application/octet-stream"};
    request.body = bytes;
    return Checked(http_.Send(request));
  }

  // Nullopt if it is absent, or a folder.
  std::optional<ObjectInfo> Find(const std::string& key) {
    try {
      return Checked(Ask("GET", key, "GETFILESTATUS")).Parse([&](const nlohmann::json& answer) {
        const nlohmann::json& status = answer.at("FileStatus");
        return status.at("type") == "FILE" ? std::optional(InfoOf(key, status)) : std::nullopt;
      });
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kNotFound) throw;
      return std::nullopt;
    }
  }

  void Delete(const std::string& key) {
    const Response response = Ask("DELETE", key, "DELETE&recursive=false");
    if (ExceptionOf(response) != "PathIsNotEmptyDirectoryException") Checked(response);
  }

 private:
  std::string Url(std::string_view key, const std::string& query) const {
    std::string path;
    for (std::size_t start = 0; start < key.size();) {
      const std::size_t end = std::min(key.find('/', start), key.size());
      path += "/" + Escape(key.substr(start, end - start));
      start = end + 1;
    }
    return fmt::format("{}/webhdfs/v1{}?op={}{}", endpoint_, path.empty() ? "/" : path, query, identity_);
  }

  const std::string endpoint_;
  const std::string identity_;
  Http http_;
};

// A file goes in one request. HDFS refuses to append to one that is erasure-coded, and fails to if there are
// fewer data nodes than the file should have copies.
class HdfsUpload final : public Upload {
 public:
  HdfsUpload(NameNode& node, const std::string& key, PutMode mode, const std::string& write_id)
      : node_(node),
        key_(key),
        mode_(mode),
        temporary_(fmt::format("{}{}{}", key.substr(0, key.rfind('/') + 1), kTemporaryPrefix, write_id)) {}

  void AddPart(std::string_view bytes) override {
    if (!parts_) parts_.emplace();
    parts_->Append(bytes);
  }

  PutResult Complete(std::string_view rest) override {
    if (!std::exchange(is_under_way_, true) && parts_) parts_->Append(rest);
    if (!is_whole_) node_.Transfer("PUT", temporary_, "CREATE&overwrite=true", parts_ ? parts_->Map() : rest);
    is_whole_ = true;
    // The file that was in the way may be gone by the time that it is looked for, as a lock soon is.
    for (int tries = 0; tries < kMaxRenames; ++tries) {
      if (Rename()) return PutResult::kWritten;
      if (mode_ == PutMode::kCreate && node_.Find(key_)) return PutResult::kAlreadyExists;
    }
    throw Error(ErrorCode::kIo, {.what = "the server did not move the file into place"});
  }

  bool HasLanded() override { return is_whole_ && !node_.Find(temporary_) && node_.Find(key_); }

  void Abort() override {
    if (is_under_way_) node_.Delete(temporary_);
  }

 private:
  static constexpr int kMaxRenames = 10;

  bool Rename() {
    const Response response =
        node_.Ask("PUT", temporary_,
                  fmt::format("RENAME&renameoptions={}&destination={}",
                              mode_ == PutMode::kCreate ? "NONE" : "OVERWRITE", Escape("/" + key_)));
    // An earlier try may have taken the file away.
    if (response.status == 404) throw NoAnswer("the file to rename is gone");
    // Some servers report a rename that lost as a success with the body `false`.
    return ExceptionOf(response) != "FileAlreadyExistsException" &&
           Checked(response).body.find("false") == std::string::npos;
  }

  NameNode& node_;
  const std::string key_;
  const PutMode mode_;
  const std::string temporary_;
  std::optional<ScratchFile> parts_;
  bool is_under_way_ = false;
  bool is_whole_ = false;
};

class HdfsBucket final : public Bucket {
 public:
  explicit HdfsBucket(const BucketOptions& options) : node_(options) {}

  Piece Read(const std::string& key, const ByteRange& range, const std::string& /*version*/) override {
    const std::string length = range.length ? fmt::format("&length={}", *range.length) : "";
    Response response = node_.Transfer("GET", key, fmt::format("OPEN&offset={}{}", range.offset, length));
    return {.bytes = std::move(response.body), .is_cut = response.is_cut};
  }

  ObjectInfo Stat(const std::string& key) override {
    if (auto info = node_.Find(key)) return *std::move(info);
    throw RefusalOf(404, "");
  }

  Page List(const PageRequest& request) override {
    std::string after = request.token;
    if (after.empty() && !request.after.empty()) after = request.after.substr(request.prefix.size());
    if (after.empty()) after = request.name_start.substr(0, request.name_start.size() - 1);
    try {
      const Response response = node_.Ask(
          "GET", request.prefix, "LISTSTATUS_BATCH" + (after.empty() ? "" : "&startafter=" + Escape(after)));
      return Checked(response).Parse([&](const nlohmann::json& answer) {
        Page page = PageOf(request.prefix, answer.at("DirectoryListing"));
        if (page.next_token.substr(0, request.name_start.size()) > request.name_start) page.next_token = "";
        return page;
      });
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kNotFound) throw;
      return {};
    }
  }

  std::unique_ptr<Upload> NewUpload(const std::string& key, PutMode mode,
                                    const std::string& write_id) override {
    return std::make_unique<HdfsUpload>(node_, key, mode, write_id);
  }

  void Delete(std::span<const std::string> keys) override { node_.Delete(keys.front()); }
  std::size_t MaxDeletes() const override { return 1; }
  bool HasFolders() const override { return true; }
  void RemoveFolder(const std::string& key) override {
    if (!node_.Find(key)) node_.Delete(key);
  }
  bool IsClone() const override { return false; }

 private:
  static Page PageOf(const std::string& prefix, const nlohmann::json& listing) {
    Page page;
    for (const auto& status : listing.at("partialListing").at("FileStatuses").at("FileStatus")) {
      const std::string name = status.at("pathSuffix");
      if (name.empty()) continue;  // A file lists as itself.
      if (status.at("type") == "DIRECTORY") page.folders.push_back(prefix + name + '/');
      if (status.at("type") == "FILE") page.objects.push_back(InfoOf(prefix + name, status));
      if (listing.at("remainingEntries") > 0) page.next_token = name;
    }
    return page;
  }

  NameNode node_;
};

}  // namespace
}  // namespace lochan::web

extern "C" lochan::Bucket* LochanOpenHdfs(const lochan::BucketOptions& options) {
  return new lochan::web::HdfsBucket(options);
}
