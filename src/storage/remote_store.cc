#include "storage/remote_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "storage/location.h"
#include "storage/remote_writer.h"
#include "storage/retries.h"

namespace lochan {
namespace {

// One connection carries only so much, so a longer range is fetched in slices, side by side.
constexpr std::size_t kSliceBytes = std::size_t{4} << 20;
constexpr std::size_t kMaxSlicesAtOnce = 8;
// Nobody who is still at work has had a turn for so long.
constexpr std::int64_t kMaxTurnMs = std::int64_t{2} * kStallTimeoutS * 1000;

std::string KeyOf(const std::string& location) { return ParseAddress(location).value().key; }

template <typename Request>
auto UnlessAbsent(const Request& request) -> std::optional<decltype(request())> {
  try {
    return request();
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kNotFound) throw;
    return std::nullopt;
  }
}

class Downloads {
 public:
  Downloads(Bucket& bucket, const Retries& retries) : bucket_(bucket), retries_(retries) {}

  // Of one version: `version`, or else whichever is there. A cut download goes on where it stopped.
  Piece Fetch(const std::string& location, const ByteRange& range, const std::string& version) const {
    Piece whole{.version = version};
    retries_.Run(location, [&] {
      try {
        Continue(KeyOf(location), range, whole);
      } catch (const Error& error) {
        if (error.Code() != ErrorCode::kConflict) throw;
        whole = {};
        throw Error(version.empty() ? ErrorCode::kBusy : ErrorCode::kIo,
                    {.what = "the file was replaced while it was being read"});
      }
    });
    return whole;
  }

 private:
  void Continue(const std::string& key, ByteRange range, Piece& whole) const {
    const std::optional<std::int64_t> wanted = range.length;
    range.offset += std::ssize(whole.bytes);
    if (range.length) *range.length -= std::ssize(whole.bytes);
    Piece piece = bucket_.Read(key, range, whole.version);
    if (std::ssize(piece.bytes) > range.length.value_or(std::ssize(piece.bytes)))
      throw Error(ErrorCode::kIo, {.what = "the store sent more than the range that was asked for"});
    // Without a version, the rest could be that of another object.
    if (!piece.is_cut || !piece.version.empty()) {
      whole.bytes = whole.bytes.empty() ? std::move(piece.bytes) : std::move(whole.bytes) + piece.bytes;
      whole.version = std::move(piece.version);
    }
    if (piece.is_cut && std::ssize(whole.bytes) != wanted) throw NoAnswer("the download was cut short");
  }

  Bucket& bucket_;
  const Retries& retries_;
};

class RemoteReader final : public ObjectReader {
 public:
  RemoteReader(Downloads downloads, std::string location, std::optional<std::int64_t> size_bytes)
      : downloads_(downloads), location_(std::move(location)), size_bytes_(size_bytes) {}

  void ReadAt(std::int64_t offset, std::span<char> buffer) override {
    if (offset < 0) throw TooShort(offset, buffer.size(), location_);
    const auto read_slice = [&](std::size_t i) {
      const std::size_t start = i * kSliceBytes;
      ReadSlice(offset + static_cast<std::int64_t>(start),
                buffer.subspan(start, std::min(kSliceBytes, buffer.size() - start)));
    };
    ParallelFor((buffer.size() + kSliceBytes - 1) / kSliceBytes, read_slice, kMaxSlicesAtOnce);
  }

 private:
  void ReadSlice(std::int64_t offset, std::span<char> buffer) {
    // A byte that should not be there costs nothing to ask for.
    const std::int64_t beyond = offset + std::ssize(buffer) == size_bytes_ ? 1 : 0;
    const Piece piece = downloads_.Fetch(location_, {offset, std::ssize(buffer) + beyond}, Pin(""));
    if (Pin(piece.version) != piece.version || piece.bytes.size() > buffer.size())
      throw Error(ErrorCode::kIo,
                  {.what = "the file was replaced while it was being read", .where = location_});
    if (piece.bytes.size() < buffer.size()) throw TooShort(offset, buffer.size(), location_);
    std::ranges::copy(piece.bytes, buffer.begin());
  }

  // The first version that was seen.
  std::string Pin(const std::string& seen) {
    const std::scoped_lock lock(mutex_);
    if (version_.empty()) version_ = seen;
    return version_;
  }

  const Downloads downloads_;
  const std::string location_;
  const std::optional<std::int64_t> size_bytes_;
  std::mutex mutex_;
  std::string version_;
};

class RemoteStore final : public ObjectStore {
 public:
  RemoteStore(std::unique_ptr<Bucket> bucket, Clock& clock, IdSource& ids)
      : bucket_(std::move(bucket)), clock_(clock), ids_(ids), retries_(clock, ids_) {}

  std::optional<std::string> Get(const std::string& location) override {
    if (KeyOf(location).empty()) return std::nullopt;
    return UnlessAbsent([&] { return downloads_.Fetch(location, {}, "").bytes; });
  }

  std::optional<ObjectInfo> Stat(const std::string& location) override {
    const std::string key = KeyOf(location);
    if (key.empty()) return std::nullopt;
    auto info = UnlessAbsent([&] { return retries_.Run(location, [&] { return bucket_->Stat(key); }); });
    if (info) info->location = location;
    return info;
  }

  std::unique_ptr<ObjectReader> OpenReader(const std::string& location) override {
    return std::make_unique<RemoteReader>(downloads_, location, std::nullopt);
  }

  std::unique_ptr<ObjectReader> OpenReaderOfSize(const std::string& location,
                                                 std::int64_t size_bytes) override {
    return std::make_unique<RemoteReader>(downloads_, location, size_bytes);
  }

  std::unique_ptr<ObjectWriter> OpenWriter(const std::string& location, PutMode mode) override {
    if (KeyOf(location).empty())
      throw Error(ErrorCode::kInvalid, {.what = "this is a bucket, not a file", .where = location});
    if (mode == PutMode::kCreate && bucket_->IsClone()) RequireConditions(ParentFolder(location));
    return MakeRemoteWriter(bucket_->NewUpload(KeyOf(location), mode, NewId()), location, retries_);
  }

  bool Swap(const std::string& location, std::string_view expected, std::string_view bytes) override {
    const std::optional<Piece> present = UnlessAbsent([&] { return downloads_.Fetch(location, {}, ""); });
    if (!present || present->bytes != expected) return false;
    if (present->version.empty()) return SwapInTurn(location, expected, bytes);
    if (bucket_->IsClone()) RequireReplacing(location, present->version);
    return Replace(location, present->version, bytes);
  }

  void List(const std::string& folder, ListDepth depth,
            const std::function<void(const ObjectInfo&)>& visit) override {
    Walk(folder, {.depth = depth}, visit, [&](const std::string& child) {
      if (depth == ListDepth::kDescendants) List(child, depth, visit);
    });
  }

  void ListAll(const std::string& folder, const std::function<void(const ObjectInfo&)>& visit) override {
    WalkAll(folder, {.depth = ListDepth::kDescendants}, visit,
            [&](const std::string& child) { ListAll(child, visit); });
  }

  void ListFrom(const std::string& folder, std::string_view first_name,
                const std::function<void(const ObjectInfo&)>& visit) override {
    const auto visit_later = [&](const ObjectInfo& object) {
      if (FileName(object.location) >= first_name) visit(object);
    };
    Walk(folder, {.after = JustBefore(first_name)}, visit_later, [](const std::string&) {});
  }

  void ListStartingWith(const std::string& folder, std::string_view start,
                        const std::function<void(const ObjectInfo&)>& visit) override {
    const auto visit_named = [&](const ObjectInfo& object) {
      if (FileName(object.location).starts_with(start)) visit(object);
    };
    Walk(folder, {.name_start = std::string(start)}, visit_named, [](const std::string&) {});
  }

  void ListFolders(const std::string& folder, const std::function<void(const std::string&)>& visit) override {
    Walk(folder, {}, [](const ObjectInfo&) {}, visit);
  }

  void Delete(const std::string& location) override { DeleteAll({&location, 1}); }

  void DeleteAll(std::span<const std::string> locations) override {
    const std::size_t most = bucket_->MaxDeletes();
    const auto delete_batch = [&](std::size_t i) {
      const std::span<const std::string> rest = locations.subspan(i * most);
      std::vector<std::string> keys;
      for (const std::string& location : rest.first(std::min(most, rest.size())))
        keys.push_back(KeyOf(location));
      retries_.Run(rest.front(), [&] { bucket_->Delete(keys); });
    };
    ParallelFor((locations.size() + most - 1) / most, delete_batch, bucket_->Concurrency());
  }

  void RemoveEmptyFolders(const std::string& folder) override {
    if (!bucket_->HasFolders() || KeyOf(folder).empty()) return;
    ListFolders(folder, [&](const std::string& child) { RemoveEmptyFolders(child); });
    retries_.Run(folder, [&] { bucket_->RemoveFolder(KeyOf(folder)); });
  }

  std::size_t Concurrency(const std::string& /*location*/) override { return bucket_->Concurrency(); }

 private:
  // Sorts before `name`, and after nearly all others that do.
  static std::string JustBefore(std::string_view name) {
    std::string before(name);
    if (before.empty() || before.back() <= ' ') return "";
    --before.back();
    return before + '~';
  }

  std::string NewId() { return fmt::format("{:016x}", ids_.Next()); }

  bool Replace(const std::string& location, const std::string& version, std::string_view bytes) {
    std::unique_ptr<Upload> upload = bucket_->NewUpload(KeyOf(location), PutMode::kOverwrite, NewId());
    upload->ReplaceOnly(version);
    const std::unique_ptr<ObjectWriter> writer = MakeRemoteWriter(std::move(upload), location, retries_);
    writer->Append(bytes);
    return writer->Finish() == PutResult::kWritten;
  }

  // Where objects have no versions, it is the turn of whoever makes a second file.
  bool SwapInTurn(const std::string& location, std::string_view expected, std::string_view bytes) {
    const std::string turn = location + ".turn";
    if (Put(turn, "", PutMode::kCreate) == PutResult::kAlreadyExists) {
      const std::optional<ObjectInfo> taken = Stat(turn);
      if (taken && taken->modified_ms < clock_.NowMs() - kMaxTurnMs) Delete(turn);
      return false;
    }
    const bool is_as_expected = Get(location) == expected;
    if (is_as_expected) Put(location, bytes, PutMode::kOverwrite);
    Delete(turn);
    return is_as_expected;
  }

  // Once for each process. `version` is that of the object at `location`, and so not the probe's.
  void RequireReplacing(const std::string& location, const std::string& version) {
    const std::scoped_lock lock(proof_mutex_);
    if (honours_versions_) return;
    const std::string probe = JoinLocation(ParentFolder(location), std::string(kTemporaryPrefix) + NewId());
    Put(probe, probe, PutMode::kOverwrite);
    honours_versions_ = !Replace(probe, version, "");
    Delete(probe);
    if (honours_versions_) return;
    throw Error(
        ErrorCode::kUnsupported,
        {.what = "the store ignores the condition that an object must be unchanged, so it has no locks",
         .where = location,
         .next = "its tables can be read; to write, use a store or release with conditional writes"});
  }

  // What makes the store unfit for commits, found by making `probe` twice. Empty if nothing does.
  std::string FindFlaw(const std::string& probe) {
    const auto upload = [&](const std::string& id) {
      return bucket_->NewUpload(KeyOf(probe), PutMode::kCreate, id);
    };
    const std::string first_id = NewId();
    MakeRemoteWriter(upload(first_id), probe, retries_)->Finish();
    if (!retries_.Run(probe, [&] { return upload(first_id)->HasLanded(); }))
      return "drops an object's metadata, so a writer could take its own commit for a rival's";
    if (MakeRemoteWriter(upload(NewId()), probe, retries_)->Finish() == PutResult::kAlreadyExists) return "";
    return "ignores the condition that an object must not exist yet, so two writers could overwrite each "
           "other's commits";
  }

  // Once for each process. In `folder`, since the user may be allowed to write nowhere else.
  void RequireConditions(std::string_view folder) {
    const std::scoped_lock lock(proof_mutex_);
    if (honours_conditions_) return;
    const std::string probe = JoinLocation(folder, std::string(kTemporaryPrefix) + NewId());
    std::optional<std::string> flaw;
    try {
      flaw = FindFlaw(probe);
      Delete(probe);
    } catch (const Error& error) {
      // A user who may only add files leaves the probe behind.
      if (!flaw) throw WithoutDoubt(error);
    }
    honours_conditions_ = flaw->empty();
    if (honours_conditions_) return;
    throw Error(ErrorCode::kUnsupported,
                {.what = "the store " + *flaw,
                 .where = std::string(folder),
                 .next = "its tables can be read; to write, use a store or release with conditional writes"});
  }

  void Walk(const std::string& folder, PageRequest request,
            const std::function<void(const ObjectInfo&)>& visit_object,
            const std::function<void(const std::string&)>& visit_folder) {
    const auto visit_lasting = [&](const ObjectInfo& object) {
      if (!FileName(object.location).starts_with(kTemporaryPrefix)) visit_object(object);
    };
    WalkAll(folder, std::move(request), visit_lasting, visit_folder);
  }

  // `request` has no prefix yet, and a name for `after`.
  void WalkAll(const std::string& folder, PageRequest request,
               const std::function<void(const ObjectInfo&)>& visit_object,
               const std::function<void(const std::string&)>& visit_folder) {
    const std::string start = JoinLocation(folder, "");
    request.prefix = KeyOf(start);
    if (!request.after.empty()) request.after.insert(0, request.prefix);
    const auto locate = [&](const std::string& key) { return start + key.substr(request.prefix.size()); };
    do {
      Page page = retries_.Run(folder, [&] { return bucket_->List(request); });
      for (ObjectInfo& object : page.objects) {
        // Consoles and Hadoop mark a folder with an empty object of its name.
        if (object.location.ends_with('/')) continue;
        object.location = locate(object.location);
        visit_object(object);
      }
      for (const std::string& key : page.folders) {
        if (!key.ends_with("//")) visit_folder(locate(key.substr(0, key.size() - 1)));
      }
      if (!page.next_token.empty() && page.next_token == request.token)
        throw Error(ErrorCode::kIo, {.what = "the store's listing does not advance", .where = folder});
      request.token = std::move(page.next_token);
    } while (!request.token.empty());
  }

  const std::unique_ptr<Bucket> bucket_;
  Clock& clock_;
  IdSource& ids_;
  const Retries retries_;
  const Downloads downloads_{*bucket_, retries_};
  std::mutex proof_mutex_;
  bool honours_conditions_ = false;
  bool honours_versions_ = false;
};

}  // namespace

std::unique_ptr<ObjectStore> MakeRemoteStore(std::unique_ptr<Bucket> bucket, Clock& clock, IdSource& ids) {
  return std::make_unique<RemoteStore>(std::move(bucket), clock, ids);
}

}  // namespace lochan
