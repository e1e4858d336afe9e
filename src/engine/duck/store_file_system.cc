#include "engine/duck/store_file_system.h"

#include <map>
#include <mutex>

#include "duckdb/common/file_opener.hpp"
#include "duckdb/common/file_system.hpp"
#include "duckdb/common/types/value.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/storage/object_cache.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/page_cache.h"
#include "engine/duck/remote_parquet.h"
#include "engine/plain_types_reader.h"
#include "storage/location.h"
#include "storage/pattern.h"
#include "storage/read_ahead.h"

namespace lochan::engine {
namespace {

using duckdb::FileHandle;
using duckdb::FileOpener;
using duckdb::FileOpenFlags;
using duckdb::idx_t;
using duckdb::optional_ptr;

constexpr const char* kSizeKey = "file_size";
constexpr const char* kModifiedKey = "lochan_modified_ms";
constexpr const char* kVersionKey = "lochan_version";
constexpr const char* kHeldKey = "lochan_held";
constexpr const char* kRemoteParquetKey = "lochan_remote_parquet";

std::string PrefixFor(const std::string& location) {
  return std::string(IsRemote(location) ? kRemotePrefix : kLocalPrefix);
}

std::string_view WithoutPrefix(std::string_view path) {
  for (const std::string_view prefix : {kLocalPrefix, kRemotePrefix}) {
    if (path.starts_with(prefix)) return path.substr(prefix.size());
  }
  return path;
}

bool Has(const duckdb::OpenFileInfo& file, const char* key) {
  return file.extended_info && file.extended_info->options.contains(key);
}

bool IsOurPath(const std::string& path) { return WithoutPrefix(path).size() < path.size(); }

// The prefix that shows the file in another way, if the path has one.
std::string_view ViewOf(const std::string& path) {
  for (const std::string_view view : {kPlainTypesPrefix, kUnpackedPrefix}) {
    if (WithoutPrefix(path).starts_with(view)) return view;
  }
  return {};
}

duckdb::OpenFileInfo KnownFile(const ObjectInfo& object) {
  duckdb::OpenFileInfo file(object.location);
  file.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
  file.extended_info->options[kSizeKey] = duckdb::Value::UBIGINT(object.size_bytes);
  file.extended_info->options[kModifiedKey] = duckdb::Value::BIGINT(object.modified_ms);
  if (!object.version.empty()) file.extended_info->options[kVersionKey] = duckdb::Value(object.version);
  return file;
}

// The writers that a connection is about to open, by location.
class Interceptions final : public duckdb::ClientContextState {
 public:
  static Interceptions& Of(duckdb::ClientContext& context) {
    return *context.registered_state->GetOrCreate<Interceptions>("lochan_interceptions");
  }

  void Add(const std::string& location, const WriterWrapper& wrap) {
    const std::scoped_lock lock(mutex_);
    wrappers_[location] = wrap;
  }

  // Empty if there is none.
  WriterWrapper Take(const std::string& location) {
    const std::scoped_lock lock(mutex_);
    const auto entry = wrappers_.extract(location);
    return entry ? entry.mapped() : nullptr;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, WriterWrapper> wrappers_;
};

ObjectInfo KnownObject(const duckdb::OpenFileInfo& file) {
  const auto& known = file.extended_info->options;
  return {.location = LocationOf(file.path),
          .size_bytes = known.at(kSizeKey).GetValue<std::int64_t>(),
          .modified_ms = known.contains(kModifiedKey) ? known.at(kModifiedKey).GetValue<std::int64_t>() : 0,
          .version = known.contains(kVersionKey) ? known.at(kVersionKey).ToString() : ""};
}

// The remote Parquet files that a database's scans have open.
class OpenParquetFiles final : public duckdb::ObjectCacheEntry {
 public:
  explicit OpenParquetFiles(ObjectStore& store) : store_(store) {}

  static std::string ObjectType() { return "lochan_open_parquet_files"; }
  std::string GetObjectType() override { return ObjectType(); }
  duckdb::optional_idx GetEstimatedCacheMemory() const override { return {}; }  // It is never evicted.

  std::shared_ptr<RemoteParquet> Open(duckdb::DatabaseInstance& database, const ObjectInfo& object) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<RemoteParquet>& known = open_[object.Stamp() + ' ' + object.location];
    std::shared_ptr<RemoteParquet> file = known.lock();
    if (!file) known = file = std::make_shared<RemoteParquet>(database, store_, object);
    return file;
  }

 private:
  ObjectStore& store_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<RemoteParquet>> open_;
};

class SharedReader final : public ObjectReader {
 public:
  explicit SharedReader(std::shared_ptr<ObjectReader> reader) : reader_(std::move(reader)) {}

  void ReadAt(std::int64_t offset, std::span<char> buffer) override { reader_->ReadAt(offset, buffer); }

 private:
  std::shared_ptr<ObjectReader> reader_;
};

class HeldBytes final : public ObjectReader {
 public:
  explicit HeldBytes(std::string_view bytes) : bytes_(bytes) {}

  void ReadAt(std::int64_t offset, std::span<char> buffer) override {
    if (offset < 0 || offset > std::ssize(bytes_) - std::ssize(buffer))
      throw TooShort(offset, buffer.size(), "");
    bytes_.copy(buffer.data(), buffer.size(), offset);
  }

 private:
  std::string_view bytes_;
};

struct StoreHandle final : FileHandle {
  using FileHandle::FileHandle;

  // A handle that is dropped without this call leaves no file.
  void Close() override {
    if (!writer) return;
    CalledByDuckDb([&] {
      try {
        std::exchange(writer, nullptr)->Finish();
      } catch (const Error& error) {
        throw WithoutDoubt(error);
      }
    });
  }

  std::unique_ptr<ObjectReader> reader;
  std::unique_ptr<ObjectWriter> writer;
  ObjectInfo info;
  idx_t position = 0;
  bool is_near = false;  // Then DuckDB fetches nothing ahead.
};

class StoreFileSystem final : public duckdb::FileSystem {
 public:
  StoreFileSystem(duckdb::DatabaseInstance& database, ObjectStore& store)
      : database_(database), store_(store) {}

  std::string GetName() const override { return "LochanStore"; }
  bool CanHandleFile(const std::string& path) override {
    return IsOurPath(path) || CalledByDuckDb([&] { return IsRemote(path); });
  }
  bool CanSeek() override { return true; }
  bool OnDiskFile(FileHandle& handle) override { return handle.Cast<StoreHandle>().is_near; }
  void Seek(FileHandle& handle, idx_t position) override { handle.Cast<StoreHandle>().position = position; }
  idx_t SeekPosition(FileHandle& handle) override { return handle.Cast<StoreHandle>().position; }
  bool DirectoryExists(const std::string& /*path*/, optional_ptr<FileOpener> /*opener*/) override {
    return false;
  }

  duckdb::vector<duckdb::OpenFileInfo> Glob(const std::string& path, FileOpener* /*opener*/) override {
    if (IsOurPath(path)) return {path};
    duckdb::vector<duckdb::OpenFileInfo> files;
    for (const ObjectInfo& object : CalledByDuckDb([&] { return MatchObjects(store_, path); }))
      files.push_back(KnownFile(object));
    return files;
  }

  bool FileExists(const std::string& path, optional_ptr<FileOpener> /*opener*/) override {
    return CalledByDuckDb([&] { return store_.Stat(LocationOf(path)).has_value(); });
  }

  // After a failed COPY, DuckDB removes the file that it was writing. Ours never appeared.
  void RemoveFile(const std::string& /*path*/, optional_ptr<FileOpener> /*opener*/) override {}

  void Read(FileHandle& handle, void* buffer, std::int64_t size, idx_t offset) override {
    CalledByDuckDb([&] {
      handle.Cast<StoreHandle>().reader->ReadAt(static_cast<std::int64_t>(offset),
                                                {static_cast<char*>(buffer), static_cast<std::size_t>(size)});
    });
  }

  std::int64_t Read(FileHandle& handle, void* buffer, std::int64_t size) override {
    auto& file = handle.Cast<StoreHandle>();
    size = std::clamp<std::int64_t>(file.info.size_bytes - static_cast<std::int64_t>(file.position), 0, size);
    Read(handle, buffer, size, std::exchange(file.position, file.position + size));
    return size;
  }

  std::int64_t Write(FileHandle& handle, void* buffer, std::int64_t size) override {
    auto& file = handle.Cast<StoreHandle>();
    CalledByDuckDb(
        [&] { file.writer->Append({static_cast<char*>(buffer), static_cast<std::size_t>(size)}); });
    file.info.size_bytes += size;
    return size;
  }

  void FileSync(FileHandle& /*handle*/) override {}

  std::int64_t GetFileSize(FileHandle& handle) override { return handle.Cast<StoreHandle>().info.size_bytes; }

  duckdb::timestamp_t GetLastModifiedTime(FileHandle& handle) override {
    return duckdb::timestamp_t(handle.Cast<StoreHandle>().info.modified_ms * 1000);
  }

  std::string GetVersionTag(FileHandle& handle) override { return handle.Cast<StoreHandle>().info.Stamp(); }

 protected:
  bool SupportsOpenFileExtended() const override { return true; }

  duckdb::unique_ptr<FileHandle> OpenFileExtended(const duckdb::OpenFileInfo& file, FileOpenFlags flags,
                                                  optional_ptr<FileOpener> opener) override {
    auto handle = duckdb::make_uniq<StoreHandle>(*this, file.path, flags);
    const std::string location = LocationOf(file.path);
    handle->is_near = file.path.starts_with(kLocalPrefix) || Has(file, kRemoteParquetKey);
    CalledByDuckDb([&] {
      if (flags.OpenForWriting()) {
        handle->writer = OpenWriter(location, FileOpener::TryGetClientContext(opener));
      } else {
        handle->info = Describe(file, location);
        handle->reader = OpenReader(file, handle->info);
        // These are read a little at a time.
        if (IsRemote(location) &&
            (location.ends_with(".gz") || location.ends_with(".zst") || location.ends_with(".avro")))
          handle->reader = ReadingAhead(std::move(handle->reader), handle->info.size_bytes);
        if (ViewOf(file.path) == kUnpackedPrefix)
          handle->reader = PageCache::Of(database_).Open(std::move(handle->reader), handle->info);
        if (ViewOf(file.path) == kPlainTypesPrefix)
          handle->reader = MakePlainTypesReader(std::move(handle->reader), location, handle->info.size_bytes);
      }
    });
    return handle;
  }

 private:
  std::unique_ptr<ObjectReader> OpenReader(const duckdb::OpenFileInfo& file, const ObjectInfo& object) {
    if (auto remote = OpenRemoteParquet(database_, file))
      return std::make_unique<SharedReader>(std::move(remote));
    if (!Has(file, kHeldKey)) {
      if (IsRemote(object.location)) return std::make_unique<CachedFile>(database_, store_, object);
      return store_.OpenReaderOfSize(object.location, object.size_bytes);
    }
    const auto* bytes =
        duckdb::cast_uint64_to_pointer<const char>(file.extended_info->options.at(kHeldKey).GetPointer());
    return std::make_unique<HeldBytes>(std::string_view(bytes, object.size_bytes));
  }

  std::unique_ptr<ObjectWriter> OpenWriter(const std::string& location,
                                           optional_ptr<duckdb::ClientContext> context) {
    const WriterWrapper wrap = context ? Interceptions::Of(*context).Take(location) : nullptr;
    std::unique_ptr<ObjectWriter> writer = store_.OpenWriter(location, PutMode::kOverwrite);
    return wrap ? wrap(std::move(writer)) : std::move(writer);
  }

  ObjectInfo Describe(const duckdb::OpenFileInfo& file, const std::string& location) {
    if (Has(file, kSizeKey)) return KnownObject(file);
    if (auto info = store_.Stat(location)) return *std::move(info);
    throw Error(ErrorCode::kNotFound, {.what = "no such file", .where = location});
  }

  duckdb::DatabaseInstance& database_;
  ObjectStore& store_;
};

}  // namespace

std::string StorePath(const std::string& location) { return PrefixFor(location) + location; }

std::string PlainTypesPath(const std::string& location) {
  return PrefixFor(location) + std::string(kPlainTypesPrefix) + location;
}

std::string UnpackedPath(const std::string& location) {
  return PrefixFor(location) + std::string(kUnpackedPrefix) + location;
}

std::string LocationOf(const std::string& path) {
  return std::string(WithoutPrefix(path).substr(ViewOf(path).size()));
}

void RegisterStoreFileSystem(duckdb::DatabaseInstance& database, ObjectStore& store) {
  database.GetFileSystem().RegisterSubSystem(duckdb::make_uniq<StoreFileSystem>(database, store));
  database.GetObjectCache().Put(OpenParquetFiles::ObjectType(),
                                duckdb::make_shared_ptr<OpenParquetFiles>(store));
}

void InterceptNextWriter(duckdb::ClientContext& context, const std::string& location,
                         const WriterWrapper& wrap) {
  Interceptions::Of(context).Add(location, wrap);
}

duckdb::OpenFileInfo ImmutableFile(const std::string& location, std::int64_t size_bytes,
                                   std::int64_t modified_ms) {
  return KnownFile({StorePath(location), size_bytes, modified_ms});
}

duckdb::OpenFileInfo ImmutableFile(const DataFile& file) {
  duckdb::OpenFileInfo info = ImmutableFile(file.location, file.size_bytes, file.modified_ms.value_or(0));
  if (file.held)
    info.extended_info->options[kHeldKey] =
        duckdb::Value::POINTER(duckdb::CastPointerToValue(file.held->data()));
  else if (file.format == FileFormat::kParquet && IsRemote(file.location))
    info.extended_info->options[kRemoteParquetKey] = duckdb::Value::BOOLEAN(true);
  return info;
}

std::shared_ptr<RemoteParquet> OpenRemoteParquet(duckdb::DatabaseInstance& database,
                                                 const duckdb::OpenFileInfo& file) {
  if (!Has(file, kRemoteParquetKey)) return nullptr;
  return database.GetObjectCache()
      .Get<OpenParquetFiles>(OpenParquetFiles::ObjectType())
      ->Open(database, KnownObject(file));
}

}  // namespace lochan::engine
