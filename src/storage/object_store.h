// Where bytes live. An object appears whole or not at all, and is durable once the call that made it returns.
// Stores and readers are thread-safe; a writer belongs to one thread at a time.
//
// A location is an absolute path or a URI, never URL-decoded and never a pattern. `file:` URIs name the local
// disk. Only "not found" means absent: every other failure throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lochan/error.h"

namespace lochan {

// Starts the names of a store's own passing files, which listings leave out.
inline constexpr std::string_view kTemporaryPrefix = ".lochan-tmp-";

struct ObjectInfo {
  std::string location;
  std::int64_t size_bytes = 0;
  std::int64_t modified_ms = 0;
  // The ETag or generation, where there is one. Such stores may tell the time only to the second.
  std::string version = {};

  // Differs once the object has been written anew.
  std::string Stamp() const {
    return std::to_string(size_bytes) + ' ' + (version.empty() ? std::to_string(modified_ms) : version);
  }
};

enum class PutMode : std::uint8_t { kCreate, kOverwrite };
enum class PutResult : std::uint8_t { kWritten, kAlreadyExists };
enum class ListDepth : std::uint8_t { kChildren, kDescendants };

class ObjectReader {
 public:
  virtual ~ObjectReader() = default;

  // Fills all of `buffer`. Throws kNotFound, or kCorrupt if the object ends too soon.
  virtual void ReadAt(std::int64_t offset, std::span<char> buffer) = 0;
};

// Destroying a writer before Finish leaves nothing behind.
class ObjectWriter {
 public:
  virtual ~ObjectWriter() = default;

  virtual void Append(std::string_view bytes) = 0;
  // Makes the object visible. Throws kCommitUnknown if it may have become so despite the failure.
  virtual PutResult Finish() = 0;
};

class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  virtual std::optional<std::string> Get(const std::string& location) = 0;
  virtual std::optional<ObjectInfo> Stat(const std::string& location) = 0;
  // Does no I/O until the first read.
  virtual std::unique_ptr<ObjectReader> OpenReader(const std::string& location) = 0;
  // For a caller that will stop at `size_bytes`. Reading up to there throws if a longer object has replaced
  // it.
  virtual std::unique_ptr<ObjectReader> OpenReaderOfSize(const std::string& location,
                                                         std::int64_t /*size_bytes*/) {
    return OpenReader(location);
  }
  // Of writers that race with kCreate, exactly one gets kWritten.
  virtual std::unique_ptr<ObjectWriter> OpenWriter(const std::string& location, PutMode mode) = 0;
  // Replaces a small object if it still holds `expected`. Of callers that race, at most one gets true. It is
  // for locks: a crash of the machine may undo it, or leave the object empty.
  virtual bool Swap(const std::string& location, std::string_view expected, std::string_view bytes) = 0;
  // Visits the objects in `folder`, in no order, each spelled `folder`/rest. An absent folder is empty.
  virtual void List(const std::string& folder, ListDepth depth,
                    const std::function<void(const ObjectInfo&)>& visit) = 0;
  // As List of the descendants, and the store's own passing files too, which a crash may have left.
  virtual void ListAll(const std::string& folder, const std::function<void(const ObjectInfo&)>& visit) {
    List(folder, ListDepth::kDescendants, visit);
  }
  // Visits those of the children of `folder` whose names do not sort before `first_name`.
  virtual void ListFrom(const std::string& folder, std::string_view first_name,
                        const std::function<void(const ObjectInfo&)>& visit);
  // Visits those of them whose names start with `start`.
  virtual void ListStartingWith(const std::string& folder, std::string_view start,
                                const std::function<void(const ObjectInfo&)>& visit);
  // Visits those of them whose names are wanted. A disk is then asked nothing more about the others.
  virtual void ListNamed(const std::string& folder, const std::function<bool(std::string_view)>& is_wanted,
                         const std::function<void(const ObjectInfo&)>& visit);
  // Visits the folders directly in `folder`, in no order. Those that hold no object may be left out.
  virtual void ListFolders(const std::string& folder, const std::function<void(const std::string&)>& visit);
  // Deleting what is absent is no error.
  virtual void Delete(const std::string& location) = 0;
  // In no order. After a failure some may be gone.
  virtual void DeleteAll(std::span<const std::string> locations);
  // Removes `folder` and the folders below it, as far as they hold no objects.
  virtual void RemoveEmptyFolders(const std::string& folder) = 0;
  // Sets the time of an object's last change, if the store lets it be set.
  virtual void Backdate(const std::string& /*location*/, std::int64_t /*modified_ms*/) {}
  // How many calls about places like this one are worth making at once.
  virtual std::size_t Concurrency(const std::string& location);
  // Whether what lets the user in at one place is also tried at the other.
  virtual bool HaveOneCredential(const std::string& /*location*/, const std::string& /*other*/) {
    return true;
  }

  // Get, for an object that must exist. Throws kNotFound.
  std::string Read(const std::string& location);
  // Writes a whole object.
  PutResult Put(const std::string& location, std::string_view bytes, PutMode mode);
  // Streams an object to another place.
  PutResult Copy(const ObjectInfo& from, const std::string& to, PutMode mode);
};

// What ReadAt throws for a range that the object does not have.
Error TooShort(std::int64_t offset, std::size_t length, const std::string& location);

// A kCommitUnknown that remembers what the failure itself was.
struct WriteInDoubt : Error {
  explicit WriteInDoubt(const Error& failure)
      : Error(ErrorCode::kCommitUnknown, failure.Text()), cause(failure.Code()) {}

  ErrorCode cause;
};

// For a file that nothing refers to yet. Whatever became of it, no commit has landed.
Error WithoutDoubt(const Error& error);

}  // namespace lochan
