// The tables that describe a table, such as `t.files`, with the columns that Spark gives Iceberg's.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/listing.h"
#include "table/snapshot.h"

namespace lochan {

enum class FileContent : std::uint8_t { kData, kPositionDeletes, kEqualityDeletes };

// What the metadata records of one file. Anything that it does not is NULL.
struct FileRecord {
  FileContent content = FileContent::kData;
  bool is_vector = false;  // If so, it has a referenced file, an offset and a size.
  DataFile file;
  // For each partition field of the FileList, its value, or nullopt if the file's spec lacks the field.
  std::vector<std::optional<Value>> partition = {};

  // `file.stats` has these six by column, with typed bounds.
  Cell column_sizes = {};
  Cell value_counts = {};
  Cell null_value_counts = {};
  Cell nan_value_counts = {};
  Cell lower_bounds = {};
  Cell upper_bounds = {};

  Cell key_metadata = {};
  Cell split_offsets = {};
  Cell equality_ids = {};
  Cell sort_order_id = {};
  Cell first_row_id = {};
  Cell referenced_data_file = {};
  Cell content_offset = {};
  Cell content_size_in_bytes = {};

  // Of the commit that added or removed it.
  std::int64_t status = 0;
  std::optional<std::int64_t> snapshot_id = {};
  std::optional<std::int64_t> committed_ms = {};
  std::optional<std::int64_t> sequence_number = {};
  std::optional<std::int64_t> file_sequence_number = {};
};

// Statistics are most of the work of listing files, and few queries look at them.
enum class Metrics : std::uint8_t { kSkip, kRead };

struct FileList {
  Schema schema;
  // Those of all of the table's specs.
  std::vector<Field> partition_fields;
  // Of the values of `lower_bounds` and `upper_bounds`.
  TypeKind stored_bound = TypeKind::kBinary;
  bool may_have_vectors = false;
  // Turns a path that a delete file holds into one for users.
  std::function<std::string(const std::string&)> show_path = {};
  std::function<void(Metrics, const std::function<void(FileRecord)>&)> visit;
};

// A Format that has metadata tables of its own. Thread-safe.
class HasMetadataTables {
 public:
  virtual ~HasMetadataTables() = default;

  // `kind` is in lower case. Nullopt if there is no such table. `snapshot` is a committed one of this format.
  virtual std::optional<ListedRelation> MetadataTable(const std::shared_ptr<const Snapshot>& snapshot,
                                                      std::string_view kind) const = 0;
  // The live delete files.
  virtual FileList DeleteFiles(const std::shared_ptr<const Snapshot>& snapshot) const = 0;
};

// These stream, except that PartitionsTable holds a few numbers for each partition.
ListedRelation FilesTable(FileList files);
ListedRelation EntriesTable(FileList files);
ListedRelation PartitionsTable(FileList files);

// The struct of a record's partition values.
Cell PartitionCell(const std::vector<std::optional<Value>>& partition);

// A file's path as users see it: as the metadata spells it, if that says where the file is.
std::string ShownPath(const std::string& stored, const std::string& location);

}  // namespace lochan
