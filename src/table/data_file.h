// What a table's metadata says of its files, and the unit of scanning. Plain values.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/partitioning.h"
#include "table/schema.h"
#include "table/value.h"

namespace lochan {

class Logs;
class PositionSet;

// Every part may be unknown, and bounds may be wider than the data but never narrower: a format widens what
// it stores inexactly as it reads it. Bounds leave out NULL and NaN. A new file's bounds are exact, except
// that a zero is -0.0 below and 0.0 above; the format cuts long strings.
struct ColumnStats {
  FieldId field{};
  std::optional<Value> lower = {};
  std::optional<Value> upper = {};
  std::optional<std::int64_t> value_count = {};  // NULL and NaN included.
  std::optional<std::int64_t> null_count = {};
  std::optional<std::int64_t> nan_count = {};
  std::optional<std::int64_t> size_bytes = {};  // Of a new file's column, as stored.
};

// Only a folder of plain files has CSV or JSON. kLog is for a file group that has no base file.
enum class FileFormat : std::uint8_t { kParquet, kOrc, kAvro, kCsv, kJson, kLog };

struct DataFile {
  // Where the store finds it.
  std::string location;
  // How the table's metadata names it, which is how a change removes it. Empty in a new file.
  std::string key = {};
  FileFormat format = FileFormat::kParquet;
  std::int64_t size_bytes = 0;
  std::optional<std::int64_t> record_count = {};
  // The spec that it was written under, never null, and that spec's number in formats that keep several.
  std::shared_ptr<const PartitionSpec> spec;
  std::int32_t spec_id = 0;
  PartitionValues partition = {};
  std::vector<ColumnStats> stats = {};
  // What its rows inherit, where they store no lineage of their own. Unknown in a new file.
  std::optional<std::int64_t> first_row_id = {};
  std::optional<std::int64_t> sequence_number = {};
  // Of a new file: where its row groups start, and whether its rows are in the table's sort order.
  std::vector<std::int64_t> split_offsets = {};
  bool is_sorted = false;
  // Whether its rows must stay together: another engine clustered it, or it is a bucket.
  bool is_clustered_elsewhere = false;
  // Only of a file that others may write anew under the same name.
  std::optional<std::int64_t> modified_ms = {};
  // Later changes to its rows: see table/file_groups.h. With them it has no count and no statistics.
  std::shared_ptr<const Logs> logs = {};
  // Of one that is only a part of a log: its bytes.
  std::shared_ptr<const std::string> held = {};

  const ColumnStats* FindStats(FieldId field) const;
  // The value that its partition fixes for a column, if it does.
  const Value* IdentityValue(FieldId column) const;
};

// A stored record of rows that no longer count.
struct DeleteFile {
  enum class Kind : std::uint8_t {
    kPositions,  // Rows of (data file's key, position), perhaps for several data files.
    kVector,     // A bitmap of positions in one data file.
    kEquality,   // Rows of values. A row with the same values is deleted.
  };

  Kind kind = Kind::kPositions;
  DataFile file;
  // Of kVector: where it lies in the file.
  std::int64_t offset = 0;
  std::int64_t length = 0;
  // Of a kVector that the metadata itself holds, and no file: its bytes, as a file would have them.
  std::string held_bytes = {};
  // Whether all of its records are for one data file.
  bool is_for_one_file = false;
  // Of kEquality: the columns that are compared, dropped ones too. A struct has only its compared fields.
  std::shared_ptr<const std::vector<Field>> key_columns = {};
};

// One piece of a table that can be read alone: the rows of `file`, less `deletes`. A column with an identity
// partition value takes that value, whatever the file holds.
struct ScanTask {
  DataFile file;
  std::vector<std::shared_ptr<const DeleteFile>> deletes = {};
  // Rows that a write in progress has deleted, and that no file records yet. May repeat those of `deletes`.
  std::shared_ptr<const PositionSet> pending_deletes = {};
  // The same file at another time. The rows that it has then are left out.
  std::shared_ptr<const ScanTask> except = {};

  // How many rows the task yields, if the metadata says so exactly.
  std::optional<std::int64_t> ExactRowCount() const;
  // How many files of deletes and logs must be read with it.
  std::int64_t SideFileCount() const;
};

// The names that a field goes by in data files, in any letter case.
struct FieldNames {
  FieldId field{};
  std::vector<std::string> names;
  // A list's element and a map's key and value are matched by position.
  std::vector<FieldNames> children = {};

  bool operator==(const FieldNames&) const = default;
};

// How the columns of a data file are matched to the fields of the table.
struct ColumnMapping {
  // Whether ids in a file are the table's. If not, or if the file has none, `names` decides.
  bool by_id = true;
  std::vector<FieldNames> names = {};
  // Whether rows have the hidden columns of table/lineage.h.
  bool has_lineage = false;
  // Or those of table/file_groups.h.
  bool has_stamps = false;
};

// For files that have each field under its stored name.
ColumnMapping MappingByName(const std::vector<Field>& fields);

}  // namespace lochan
