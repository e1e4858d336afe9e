// One S3 or GCS bucket, Azure container or HDFS cluster, as single tries. The modules implement this, and
// remote_store.h adds all that they have in common. Thread-safe.
//
// A call throws kBusy if another try is worth it, and kNotFound if there is no such object. A request that
// fails may yet have had its effect, whatever the answer says: HTTP libraries quietly send it again when a
// connection that they had kept breaks, and then report only the second answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/environment.h"
#include "lochan/error.h"
#include "storage/address.h"
#include "storage/object_store.h"

namespace lochan {

inline constexpr int kConnectTimeoutS = 10;
// How long a request may go without a byte moving.
inline constexpr int kStallTimeoutS = 30;
// In an object's own metadata: which write made it.
inline constexpr const char* kWriteIdKey = "lochanwrite";

struct ByteRange {
  std::int64_t offset = 0;
  std::optional<std::int64_t> length = {};  // Nullopt for all the rest.

  bool IsWholeObject() const { return offset == 0 && !length; }
  std::string Header() const {
    return "bytes=" + std::to_string(offset) + "-" + (length ? std::to_string(offset + *length - 1) : "");
  }
};

// What arrived of a range.
struct Piece {
  std::string bytes;
  std::string version = {};  // The ETag or generation. Empty if the store has none.
  bool is_cut = false;       // The connection broke, so more may follow.
};

// Objects and folders have their keys for locations, and folders end in a slash.
struct Page {
  std::vector<ObjectInfo> objects;
  std::vector<std::string> folders = {};
  std::string next_token = {};  // Empty on the last page.
};

struct PageRequest {
  std::string prefix;  // Empty, or ending in a slash.
  // With kDescendants, a page has folders only if their objects need a listing of their own.
  ListDepth depth = ListDepth::kChildren;
  std::string after = {};  // Keys up to this one may be left out.
  std::string token = {};
  std::string name_start = {};  // Keys that do not go on with this after the prefix may be left out.
};

// The making of one object. For one thread at a time. A call that failed may be repeated.
class Upload {
 public:
  virtual ~Upload() = default;

  // For kOverwrite, before any other call. Complete then gives kAlreadyExists if the object has another
  // version. Only a store whose objects have versions is asked.
  void ReplaceOnly(std::string version) { replaced_version_ = std::move(version); }
  // Parts come in order, each a multiple of 8 MiB long.
  virtual void AddPart(std::string_view bytes) = 0;
  // `rest` follows the parts. It is empty only if the whole object is.
  virtual PutResult Complete(std::string_view rest) = 0;
  // Whether the object that is there now was made by this upload.
  virtual bool HasLanded() = 0;
  // Deletes the parts.
  virtual void Abort() = 0;

 protected:
  // Empty for any.
  const std::string& ReplacedVersion() const { return replaced_version_; }

 private:
  std::string replaced_version_;
};

class Bucket {
 public:
  virtual ~Bucket() = default;

  // Throws kConflict if `version` is given and is no longer the object's, and kCorrupt if the range starts
  // past its end.
  virtual Piece Read(const std::string& key, const ByteRange& range, const std::string& version) = 0;
  virtual ObjectInfo Stat(const std::string& key) = 0;
  virtual Page List(const PageRequest& request) = 0;
  // Makes no request. `write_id` is 16 hex digits that no other write has.
  virtual std::unique_ptr<Upload> NewUpload(const std::string& key, PutMode mode,
                                            const std::string& write_id) = 0;
  // Absent objects are no error.
  virtual void Delete(std::span<const std::string> keys) = 0;
  virtual std::size_t MaxDeletes() const = 0;

  // How many requests are worth making at once.
  virtual std::size_t Concurrency() const { return 32; }
  // Whether folders are things of their own, which outlast their objects.
  virtual bool HasFolders() const { return false; }
  // If it is empty.
  virtual void RemoveFolder(const std::string& /*key*/) {}
  // Whether it is some other maker's server, which may take a condition and ignore it.
  virtual bool IsClone() const = 0;
};

struct BucketOptions {
  Address address;
  // Those of the credential whose scope it is in. With none, the cloud's usual variables and files apply.
  std::map<std::string, std::string> settings = {};
  std::string ca_file = {};  // Empty if none was found.

  // Empty if it is not given.
  std::string Setting(const std::string& name) const {
    return settings.contains(name) ? settings.at(name) : "";
  }
  // The setting, or else the first of the environment's variables that has a value.
  std::string Setting(const std::string& name, std::initializer_list<const char*> variables) const {
    if (settings.contains(name)) return settings.at(name);
    for (const char* variable : variables) {
      if (std::string value = Variable(variable); !value.empty()) return value;
    }
    return "";
  }
};

// What each module exports, with C linkage. The caller owns the result.
using OpenBucket = Bucket*(const BucketOptions& options);

// Listings may leave out the quotes that headers have.
inline std::string QuotedTag(const std::string& etag) {
  return etag.empty() || etag.ends_with('"') ? etag : '"' + etag + '"';
}

// For an answer that is no success. `detail` is the store's own word for it.
inline Error RefusalOf(int status, const std::string& detail) {
  const std::string what =
      "the store answered " + std::to_string(status) + (detail.empty() ? "" : ": ") + detail;
  switch (status) {
    case 401:
    case 403:
      return {ErrorCode::kIo,
              {.what = what, .next = "check the credentials, and what they are allowed to do"}};
    case 404: return {ErrorCode::kNotFound, {.what = what}};
    case 412: return {ErrorCode::kConflict, {.what = what}};
    case 416: return {ErrorCode::kCorrupt, {.what = what}};
    case 408:
    case 429: return {ErrorCode::kBusy, {.what = what}};
    default: return {status >= 500 && status != 501 ? ErrorCode::kBusy : ErrorCode::kIo, {.what = what}};
  }
}

inline Error NoAnswer(const std::string& detail) {
  return {ErrorCode::kBusy, {.what = "no answer came from the store: " + detail}};
}

inline Error NoSuchBucket() {
  return {ErrorCode::kIo,
          {.what = "the bucket or container does not exist",
           .next = "check its name and the endpoint; Lochan does not create one"}};
}

}  // namespace lochan
