// Tables whose rows have keys and live in file groups. A group keeps its rows as its files follow one
// another: a change to a row gives the group a new base file, or a log that readers merge with the base by
// key.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/snapshot.h"

namespace lochan {

// The columns that come first in each file of such a table.
enum class Stamp : std::uint8_t { kWrite, kSerial, kKey, kFolder, kFile };

inline constexpr std::array kStamps = {Stamp::kWrite, Stamp::kSerial, Stamp::kKey, Stamp::kFolder,
                                       Stamp::kFile};

inline Field StampColumn(Stamp stamp) {
  constexpr std::array kNames = {"_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_record_key",
                                 "_hoodie_partition_path", "_hoodie_file_name"};
  const auto place = static_cast<std::int32_t>(stamp);
  return {.id = FieldId{2147483400 + place}, .name = kNames.at(place), .type = {TypeKind::kString}};
}

inline std::vector<Field> StampColumns() {
  std::vector<Field> columns;
  columns.reserve(kStamps.size());
  for (const Stamp stamp : kStamps) columns.push_back(StampColumn(stamp));
  return columns;
}

// Those that a row takes along when it is copied.
inline std::vector<Field> CarriedStamps() {
  return {StampColumn(Stamp::kKey), StampColumn(Stamp::kWrite), StampColumn(Stamp::kSerial)};
}

// Which of two records with one key counts.
struct MergeRule {
  // The columns that hold the fields below, and how files name them.
  Schema columns;
  ColumnMapping mapping;
  FieldId key{};
  // The greater wins. On a tie, with a NULL, or with no such fields, the later write does.
  std::vector<FieldId> ordering = {};
  // A record in which it is true is a delete.
  std::optional<FieldId> tombstone = {};
  // For a search of all that the files hold: every record counts.
  bool keeps_all = false;
};

// A part of a log: records, or else deletes.
struct LogPiece {
  struct Delete {
    std::string key;
    std::vector<Value> ordering = {};  // Empty if it wins in any case.
  };

  std::optional<DataFile> records = {};
  // Set if the records have only these columns, and leave the others as they were.
  std::optional<std::vector<std::string>> only_columns = {};
  std::vector<Delete> deletes = {};
};

// What has happened to a group since its base file. Thread-safe.
class Logs {
 public:
  virtual ~Logs() = default;

  virtual FileTotals Totals() const = 0;
  // With the file's location and key, it tells these changes from those of any other version.
  virtual std::string Version() const = 0;
  // Throws kUnsupported if the table has a rule that Lochan does not know.
  virtual const MergeRule& Rule() const = 0;
  // Oldest first.
  virtual void Read(const std::function<void(const LogPiece&)>& visit) const = 0;
};

// A Snapshot whose files may have logs.
class MayHaveLogs {
 public:
  virtual ~MayHaveLogs() = default;

  // Its base files alone. Null if the table keeps no logs.
  virtual std::shared_ptr<const Snapshot> WithoutLogs() const = 0;
};

struct RecordKeys {
  // Empty if keys are made up as rows arrive.
  std::vector<FieldId> fields;
  // As in MergeRule.
  std::vector<FieldId> ordering = {};
  std::optional<FieldId> tombstone = {};
  // Whether a key stands for one row of the table, and not just of its partition.
  bool is_global = false;
  // Whether the table asks for INSERT to upsert.
  bool upserts = false;
  // If not zero, a hash of the key picks one of so many groups in each partition.
  std::int32_t buckets = 0;
};

// Sums up the keys of one base file for its footer. Add is thread-safe.
class KeyDigest {
 public:
  virtual ~KeyDigest() = default;

  virtual void Add(std::span<const std::string_view> keys) = 0;
  virtual Properties Finish() = 0;
};

// What one write needs to know of a table's groups. Thread-safe.
//
// A `group` is the file that a scan gave for it. A `key` has a value for each of RecordKeys::fields.
class FileGroups {
 public:
  virtual ~FileGroups() = default;

  virtual const RecordKeys& Keys() const = 0;
  // Throws kBadValue if those values make no key.
  virtual std::string KeyText(std::span<const Value> key) const = 0;
  virtual std::int32_t BucketOf(std::span<const Value> key) const = 0;
  // Below the table's folder.
  virtual std::string FolderFor(const PartitionValues& partition) const = 0;
  virtual std::string FolderOf(const std::string& location) const = 0;
  // What tells the rows of this write from those of others.
  virtual std::string WriteStamp() const = 0;

  // Streams the groups that may pass the filter and hold one of the keys, if there are any. Reads no rows.
  virtual void Search(const Predicate& filter, std::span<const std::vector<Value>> keys,
                      const std::function<void(ScanTask)>& visit) const = 0;
  virtual std::int32_t BucketOf(const DataFile& group) const = 0;

  // Like WriteLayout::new_location.
  virtual std::string NewBucket(const PartitionValues& partition, std::int32_t bucket) const = 0;
  virtual std::string NewBase(const DataFile& group) const = 0;
  virtual std::string NewLog(const DataFile& group) const = 0;
  // These are about a location that was given out. No two have one number.
  virtual std::int64_t NumberOf(const std::string& location) const = 0;
  virtual bool IsLog(const std::string& location) const = 0;
  virtual std::string FileStamp(const std::string& location) const = 0;

  virtual std::unique_ptr<KeyDigest> NewDigest() const = 0;
  // The bytes of a log, from those of a Parquet file or from the keys that it deletes.
  virtual std::string LogOfRecords(std::string_view parquet) const = 0;
  virtual std::string LogOfDeletes(const DataFile& group, const std::vector<std::string>& keys) const = 0;
};

}  // namespace lochan
