// A table of any format: its versions, and the steps of writing a new one. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table/change.h"
#include "table/publisher.h"
#include "table/snapshot.h"

namespace lochan {

class Cells;
class FileGroups;
class Format;

// In a table's folder: what Lochan keeps for itself, such as the records of loaders.
inline constexpr std::string_view kOwnFolder = "_lochan";

// Who made a version and how, as far as its format records that.
struct VersionOrigin {
  Properties parameters = {};
  std::optional<std::int64_t> read_version = {};
  std::optional<std::string> isolation_level = {};
  std::optional<bool> is_blind_append = {};
  std::optional<std::string> user_note = {};
  std::optional<std::string> engine = {};
  std::optional<std::string> user_id = {};
  std::optional<std::string> user_name = {};
  std::optional<std::string> cluster_id = {};
  Properties job = {};
  Properties notebook = {};
};

// One kept version, in the words of Iceberg's `snapshots` table.
struct VersionInfo {
  VersionId id{};
  std::optional<VersionId> parent = {};
  std::int64_t committed_ms = 0;
  std::string operation;  // append, overwrite, delete or replace.
  std::optional<std::string> manifest_list = {};
  std::map<std::string, std::string> summary = {};
  VersionOrigin origin = {};
  bool is_vacuumed = false;  // The format still tells of it, but it can no longer be read.
};

// A file that stayed in the table while its deletes changed.
struct AlteredTask {
  ScanTask before;
  ScanTask after;
};

// What the commits between two snapshots did, taken together.
struct Difference {
  std::vector<ScanTask> added;    // With statistics.
  std::vector<ScanTask> removed;  // Statistics may be missing.
  std::vector<AlteredTask> altered = {};
};

// A file, of data or metadata, that a table keeps.
struct KeptFile {
  enum class Need : std::uint8_t {
    kAlways,
    kForHistory,  // Only earlier versions need it, and a clean-up that was forced may have taken it.
    kNone,        // Clean-ups take it in due course.
    kSpent,       // A commit named it, and no version that can be read needs it.
    kHint,        // It is written anew with later versions, and nothing depends on it.
  };

  std::string location;
  std::optional<std::int64_t> size_bytes = {};  // As the metadata has it.
  Need need = Need::kAlways;
  // Only of a file whose name may come back with other contents.
  std::optional<std::int64_t> modified_ms = {};
  std::int64_t min_size_bytes = 0;  // For a file of which the metadata knows only a part.
  bool is_parsed = false;           // The visit reads it, and throws if it is damaged.
};

using KeptFileVisitor = std::function<void(const KeptFile&)>;

struct BloomFilter {
  FieldId column{};
  double false_positive_rate = 0;
  std::int64_t max_bytes = 0;
};

// How the data files of one write must look.
struct WriteLayout {
  // The table's columns that files hold. There they have their stored names.
  std::vector<Field> columns;
  bool write_field_ids = true;
  std::string compression;  // As Parquet names it: zstd, snappy, gzip, lz4, brotli or uncompressed.
  std::int64_t target_file_bytes = 0;
  // A location that no file has had. Thread-safe. Throws kBadValue for a value that the format cannot record.
  std::function<std::string(const PartitionValues&)> new_location;
  std::optional<int> compression_level = {};
  std::optional<std::int64_t> row_group_bytes = {};
  std::vector<BloomFilter> bloom_filters = {};
  // The operations that record the rows that they remove, in place of rewriting their files.
  std::set<Operation> merge_on_read = {};
  // The columns in which a row that moves to another file takes its lineage along. Empty if it has none. The
  // first identifies the row, and is all that an update keeps.
  std::vector<Field> lineage = {};
  // Like `new_location`, for the files of a change feed. Null if the table keeps none.
  std::function<std::string(const PartitionValues&)> new_feed_location = {};
  // Whether the feed is wanted even of a write that only adds rows, which the new files would tell as well.
  bool feeds_appends = false;
  // If set, it chooses each row's file within its partition, and its place there, whatever the sort order.
  std::shared_ptr<const Cells> cells = {};
  // Set if the table has file groups. `new_location` then starts one.
  std::shared_ptr<const FileGroups> groups = {};
  // If set, it takes the place of `new_location` for a file whose name is to bear a mark.
  std::function<std::string(const PartitionValues&, const std::string& mark)> marked_location = {};
};

// Snapshots that are handed to a table must have come from it.
class Table {
 public:
  virtual ~Table() = default;

  virtual const Format& GetFormat() const = 0;
  virtual const std::string& Uuid() const = 0;
  virtual const std::string& Location() const = 0;

  // Looks for new commits on every call. A staged table gives an empty snapshot of its definition. Throws
  // kConflict if the table was dropped, or another has taken its place, since it was opened.
  virtual std::shared_ptr<const Snapshot> Latest() = 0;
  // With the columns of that time. Both throw kNotFound, naming what was asked for and what there is.
  virtual std::shared_ptr<const Snapshot> AtVersion(VersionId version) = 0;
  virtual std::shared_ptr<const Snapshot> AtTime(std::int64_t time_ms) = 0;
  // Oldest first.
  virtual std::vector<VersionInfo> History() = 0;
  // Its end, which a format may find with less work.
  virtual std::vector<VersionInfo> RecentHistory(std::size_t count) {
    std::vector<VersionInfo> versions = History();
    if (count < versions.size())
      versions.erase(versions.begin(), versions.end() - static_cast<std::ptrdiff_t>(count));
    return versions;
  }
  // The files of every version that was kept when `newest` was the latest. May repeat one, with other needs.
  // If it is of kAlways, that comes first.
  virtual void VisitFiles(const Snapshot& newest, const KeptFileVisitor& visit) = 0;

  // Starts a write on `base`, after which the table will have `definition`. Throws kUnsupported or kReadOnly,
  // naming the cause, if the table cannot be written or the format cannot express the definition.
  virtual WriteLayout BeginWrite(const Snapshot& base, const TableDefinition& definition) = 0;
  // Makes the same checks as BeginWrite. Throws kAlreadyExists if kCreate finds a table in its way.
  virtual std::unique_ptr<PreparedCommit> Prepare(const Snapshot& base, const Change& change) = 0;
  virtual Publisher& GetPublisher() = 0;

  // Nullopt if that can no longer be told, as after a rollback past `from`.
  virtual std::optional<Difference> Diff(const Snapshot& from, const Snapshot& to) = 0;
  // Whether a commit with this id landed after `base`.
  virtual bool HasCommit(const Snapshot& base, const std::string& commit_id) = 0;
};

}  // namespace lochan
