// The actions of a Delta log, as plain values. Names follow "Actions" in the protocol.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lochan::delta {

// The log's maps may hold nulls.
using TextMap = std::map<std::string, std::optional<std::string>>;

struct Protocol {
  std::int64_t min_reader_version = 1;
  std::int64_t min_writer_version = 2;
  std::optional<std::vector<std::string>> reader_features = {};
  std::optional<std::vector<std::string>> writer_features = {};

  bool ListsForWriters(std::string_view feature) const {
    return writer_features && std::ranges::find(*writer_features, feature) != writer_features->end();
  }
  bool operator==(const Protocol&) const = default;
};

struct Metadata {
  std::string id;
  std::optional<std::string> name = {};
  std::optional<std::string> description = {};
  std::string provider = "parquet";
  TextMap format_options = {};
  std::string schema_string = {};
  std::vector<std::string> partition_columns = {};
  std::optional<std::int64_t> created_time_ms = {};
  TextMap configuration = {};

  bool operator==(const Metadata&) const = default;
};

struct DeletionVector {
  std::string storage_type;
  std::string path_or_inline;
  std::optional<std::int64_t> offset = {};
  std::int64_t size_bytes = 0;
  std::int64_t cardinality = 0;

  bool operator==(const DeletionVector&) const = default;
};

// What `add` and `remove` have in common.
struct LogicalFile {
  std::string path;  // A URI, as the log spells it.
  bool data_change = true;
  std::optional<DeletionVector> deletion_vector = {};
  std::optional<std::int64_t> base_row_id = {};
  std::optional<std::int64_t> default_row_commit_version = {};

  bool operator==(const LogicalFile&) const = default;
};

struct AddFile {
  LogicalFile file;
  TextMap partition_values = {};
  std::int64_t size_bytes = 0;
  std::int64_t modification_time_ms = 0;
  std::optional<std::string> stats = {};
  std::optional<TextMap> tags = {};
  std::optional<std::string> clustering_provider = {};

  bool operator==(const AddFile&) const = default;
};

struct RemoveFile {
  LogicalFile file;
  std::optional<std::int64_t> deletion_time_ms = {};
  std::optional<TextMap> partition_values = {};
  std::optional<std::int64_t> size_bytes = {};
  std::optional<std::string> stats = {};
  std::optional<TextMap> tags = {};

  bool operator==(const RemoveFile&) const = default;
};

struct ChangeDataFile {
  std::string path;
  TextMap partition_values = {};
  std::int64_t size_bytes = 0;

  bool operator==(const ChangeDataFile&) const = default;
};

struct Transaction {
  std::string app_id;
  std::int64_t version = 0;
  std::optional<std::int64_t> last_updated_ms = {};

  bool operator==(const Transaction&) const = default;
};

struct DomainMetadata {
  std::string domain;
  std::string configuration;
  bool removed = false;

  bool operator==(const DomainMetadata&) const = default;
};

// The protocol leaves this action's content open; these are Spark's fields. Where text is expected, any other
// JSON is read as its text.
struct CommitInfo {
  std::int64_t timestamp_ms = 0;
  std::string operation = {};
  TextMap parameters = {};
  TextMap metrics = {};
  std::optional<std::int64_t> read_version = {};
  std::optional<bool> is_blind_append = {};
  std::string txn_id = {};
  // Our own field: how many actions follow. It shows up a file that was cut between two lines.
  std::int64_t action_count = 0;
  std::optional<std::int64_t> in_commit_timestamp_ms = {};
  std::optional<std::string> user_metadata = {};
  TextMap tags = {};
  // Read, but not written from here.
  std::optional<std::string> user_id = {};
  std::optional<std::string> user_name = {};
  std::optional<std::string> cluster_id = {};
  std::optional<std::string> isolation_level = {};
  std::optional<std::string> engine_info = {};
  TextMap job = {};
  TextMap notebook = {};
};

// What the live files of a version add up to.
struct LiveTotals {
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;
  std::optional<std::int64_t> deleted_rows = {};  // By deletion vectors. Not every writer records it.

  void Count(const AddFile& add) {
    ++files;
    size_bytes += add.size_bytes;
    if (deleted_rows && add.file.deletion_vector) *deleted_rows += add.file.deletion_vector->cardinality;
  }
  // Where to start a count that can be compared with this one.
  LiveTotals Zero() const { return {.deleted_rows = deleted_rows ? std::optional(0) : std::nullopt}; }
  bool operator==(const LiveTotals&) const = default;
};

// What a version's checksum file says of it. Early writers recorded only the totals.
struct Checksum {
  LiveTotals totals;
  std::optional<Protocol> protocol = {};
  std::optional<Metadata> metadata = {};
  std::optional<std::int64_t> in_commit_timestamp_ms = {};
};

// The content of a commit, a compaction file, or a stretch of a checkpoint. Order within it means nothing.
struct Actions {
  std::optional<CommitInfo> info = {};
  std::optional<Protocol> protocol = {};
  std::optional<Metadata> metadata = {};
  std::vector<Transaction> transactions = {};
  std::vector<DomainMetadata> domains = {};
  std::vector<RemoveFile> removes = {};
  std::vector<AddFile> adds = {};
  std::vector<ChangeDataFile> change_data = {};
  // Of a V2 checkpoint.
  std::optional<std::int64_t> checkpoint_version = {};
  std::vector<std::string> sidecar_paths = {};

  // Without `info`.
  std::int64_t Count() const {
    return (protocol ? 1 : 0) + (metadata ? 1 : 0) + std::ssize(transactions) + std::ssize(domains) +
           std::ssize(removes) + std::ssize(adds) + std::ssize(change_data);
  }
};

}  // namespace lochan::delta
