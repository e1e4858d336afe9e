#include "catalog/foreign/share/signed_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/amounts.h"
#include "storage/web_client.h"

namespace lochan::share {
namespace {

constexpr std::size_t kMaxUrlBytes = 1024 * kMebibyte;
constexpr std::size_t kEntryBytes = 300;
// A URL may be spent by the time that a long answer has been read.
constexpr int kMaxRenewals = 3;

Error OnlyRead() { return {ErrorCode::kReadOnly, {.what = "the files of a share can only be read"}}; }

// S3 and Azure say 403 of a URL that has expired, and Google 400.
bool MayHaveExpired(int status) { return status == 400 || status == 401 || status == 403; }

class SignedBucket final : public Bucket {
 public:
  explicit SignedBucket(std::shared_ptr<LruCache<SignedUrl>> urls)
      : urls_(std::move(urls)), web_(NewWebClient()) {}

  Piece Read(const std::string& key, const ByteRange& range, const std::string& /*version*/) override {
    for (int renewals = 0;; ++renewals) {
      const std::shared_ptr<const SignedUrl> file = Require(key);
      WebAnswer answer = web_->Send({"GET", file->url, {"Range: " + range.Header()}});
      if (answer.status == 206) return {std::move(answer.body)};
      if (answer.status == 200) {
        const auto start = std::min<std::size_t>(range.offset, answer.body.size());
        return {answer.body.substr(start, range.length.value_or(INT64_MAX))};
      }
      if (answer.status == 404) {
        throw Error(ErrorCode::kIo, {.what = "a file that the share lists is not in its store",
                                     .next = "run the statement again, and then tell its provider"});
      }
      // The body may quote the URL.
      if (!MayHaveExpired(answer.status)) throw RefusalOf(answer.status, "");
      if (renewals < kMaxRenewals && Renew(key, file)) continue;
      throw Error(ErrorCode::kIo,
                  {.what = fmt::format("the share's store answered {}, and its server gave no URL that works",
                                       answer.status),
                   .next = "run the statement again, since the table may have changed"});
    }
  }

  ObjectInfo Stat(const std::string& key) override { return {key, Require(key)->size_bytes}; }
  Page List(const PageRequest& /*request*/) override { return {}; }
  std::unique_ptr<Upload> NewUpload(const std::string& /*key*/, PutMode /*mode*/,
                                    const std::string& /*write_id*/) override {
    throw OnlyRead();
  }
  void Delete(std::span<const std::string> /*keys*/) override { throw OnlyRead(); }
  std::size_t MaxDeletes() const override { return 1; }
  bool IsClone() const override { return false; }

 private:
  std::shared_ptr<const SignedUrl> Require(const std::string& key) {
    if (auto file = urls_->Find(key)) return file;
    throw Error(ErrorCode::kLimit, {.what = "the URL of this file of a share is no longer known",
                                    .next = "query its table, with a filter that leaves fewer files"});
  }

  // Of the threads that find one answer's URLs spent, only the first asks.
  bool Renew(const std::string& key, const std::shared_ptr<const SignedUrl>& spent) {
    const std::scoped_lock lock(spent->renewal->mutex);
    if (Require(key) == spent) spent->renewal->ask(spent->renewal);
    return Require(key) != spent;
  }

  const std::shared_ptr<LruCache<SignedUrl>> urls_;
  const std::unique_ptr<WebClient> web_;
};

}  // namespace

SignedFiles::SignedFiles(Stores& stores, bool allows_plaintext)
    : allows_plaintext_(allows_plaintext),
      urls_(std::make_shared<LruCache<SignedUrl>>(kMaxUrlBytes)),
      root_(stores.Lend(std::make_unique<SignedBucket>(urls_))) {}

void SignedFiles::Put(const std::string& location, SignedUrl file) {
  const bool is_web =
      file.url.starts_with("https://") || (allows_plaintext_ && file.url.starts_with("http://"));
  if (!is_web || std::ranges::any_of(file.url, [](unsigned char c) { return c < ' '; })) {
    throw Error(ErrorCode::kIo, {.what = "the share names a file by something other than an https URL",
                                 .next = "tell its provider"});
  }
  const std::size_t bytes = file.url.size() + kEntryBytes;
  urls_->Insert(location.substr(root_.size() + 1), std::make_shared<const SignedUrl>(std::move(file)), bytes);
}

}  // namespace lochan::share
