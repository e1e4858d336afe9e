#include "formats/iceberg/write_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <optional>
#include <set>
#include <utility>

#include "base/text.h"
#include "formats/iceberg/column_properties.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/format_version.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/property_values.h"
#include "storage/location.h"
#include "table/lineage.h"

namespace lochan::iceberg {
namespace {

constexpr const char* kCodecKey = "write.parquet.compression-codec";
constexpr const char* kLevelKey = "write.parquet.compression-level";
constexpr const char* kRowGroupSizeKey = "write.parquet.row-group-size-bytes";
constexpr const char* kTargetSizeKey = "write.target-file-size-bytes";
constexpr const char* kHashedKey = "write.object-storage.enabled";
constexpr const char* kPartitionedPathsKey = "write.object-storage.partitioned-paths";

constexpr std::int64_t kDefaultTargetFileBytes = std::int64_t{512} << 20;

constexpr std::array<std::pair<Operation, const char*>, 4> kModeKeys = {
    {{Operation::kDelete, "write.delete.mode"},
     {Operation::kOverwrite, "write.delete.mode"},
     {Operation::kUpdate, "write.update.mode"},
     {Operation::kMerge, "write.merge.mode"}}};

std::string ParseCodec(std::string_view key, std::string_view value) {
  constexpr std::array<std::string_view, 6> kCodecs = {"zstd", "snappy", "gzip",
                                                       "lz4",  "brotli", "uncompressed"};
  std::string codec = ToLower(value);
  if (codec == "lz4_raw") return "lz4";
  if (std::ranges::find(kCodecs, codec) != kCodecs.end()) return codec;
  throw BadValue(key, value, "zstd, snappy, gzip, lz4, brotli or uncompressed");
}

int ParseLevel(std::string_view key, std::string_view value) {
  // The range of zstd, which holds those of the other codecs.
  constexpr std::int64_t kFastest = -131072;
  constexpr std::int64_t kSmallest = 22;
  if (const std::optional<Value> number = FromText(value, {.kind = TypeKind::kLong})) {
    const std::int64_t level = std::get<std::int64_t>(*number);
    if (level >= kFastest && level <= kSmallest) return static_cast<int>(level);
  }
  throw BadValue(key, value, fmt::format("a whole number from {} to {}", kFastest, kSmallest));
}

std::int64_t ParseSize(std::string_view key, std::string_view value) { return ParseAtLeast(1, key, value); }

bool ParseIsMergeOnRead(std::string_view key, std::string_view value) {
  if (EqualsIgnoreCase(value, "merge-on-read")) return true;
  if (EqualsIgnoreCase(value, "copy-on-write")) return false;
  throw BadValue(key, value, "copy-on-write or merge-on-read");
}

// 0110/1010/0011/11101000: the low 20 bits of the name's Murmur3 hash, which is its bucket among 2^20.
std::string HashFolders(const std::string& name) {
  constexpr int kBits = 20;
  const Transform bucket{.kind = TransformKind::kBucket, .argument = 1 << kBits};
  const auto hash = std::get<std::int64_t>(bucket.Apply(name, {.kind = TypeKind::kString}));
  const std::string bits = std::bitset<kBits>(hash).to_string();
  return fmt::format("{}/{}/{}/{}", bits.substr(0, 4), bits.substr(4, 4), bits.substr(8, 4), bits.substr(12));
}

// Names new files as the reference implementation does. The folders are for people and for stores that
// throttle by prefix: no reader parses them.
class DataLocations {
 public:
  DataLocations(const TableDefinition& definition, const std::string& table_location, IdSource& ids)
      : schema_(definition.schema),
        spec_(definition.partitioning),
        folder_(DataFolder(definition.properties, table_location)),
        is_hashed_(FlagOf(definition.properties, kHashedKey, false)),
        names_partitions_(!is_hashed_ || FlagOf(definition.properties, kPartitionedPathsKey, true)),
        ids_(ids) {
    if (!IsWithin(folder_, table_location))
      owner_ = fmt::format("{}/{}", FileName(ParentFolder(table_location)), FileName(table_location));
  }

  std::string operator()(const PartitionValues& values) const {
    const std::string name =
        (names_partitions_ ? PartitionFolders(values) : "") + ids_.NewUuid() + ".parquet";
    if (!is_hashed_) return JoinLocation(folder_, name);
    const std::string hashed = JoinLocation(folder_, HashFolders(name));
    if (!owner_.empty()) return JoinLocation(JoinLocation(hashed, owner_), name);
    return hashed + (names_partitions_ ? "/" : "-") + name;
  }

 private:
  // region=north/sold_on_month=2026-02/
  std::string PartitionFolders(const PartitionValues& values) const {
    std::string folders;
    for (std::size_t i = 0; i < spec_.size(); ++i) {
      const std::string text = PartitionValueText(values.at(i), spec_[i], schema_);
      folders += fmt::format("{}={}/", FolderName(spec_[i].name), FolderName(text));
    }
    return folders;
  }

  Schema schema_;
  PartitionSpec spec_;
  std::string folder_;
  bool is_hashed_;
  bool names_partitions_;
  std::string owner_;  // The last two parts of the table's location, if other tables may share the folder.
  IdSource& ids_;
};

std::set<Operation> MergeOnReadOperations(const Properties& properties) {
  std::set<Operation> operations;
  for (const auto& [operation, key] : kModeKeys) {
    if (PropertyAs(ParseIsMergeOnRead, properties, key).value_or(false)) operations.insert(operation);
  }
  return operations;
}

}  // namespace

WriteLayout MakeWriteLayout(const TableMetadata& base, const TableDefinition& definition,
                            const std::string& table_location, IdSource& ids) {
  const Properties& properties = definition.properties;
  return {.columns = definition.schema.columns,
          .compression = PropertyAs(ParseCodec, properties, kCodecKey).value_or("zstd"),
          .target_file_bytes =
              PropertyAs(ParseSize, properties, kTargetSizeKey).value_or(kDefaultTargetFileBytes),
          .new_location = DataLocations(definition, table_location, ids),
          .compression_level = PropertyAs(ParseLevel, properties, kLevelKey),
          .row_group_bytes = PropertyAs(ParseSize, properties, kRowGroupSizeKey),
          .bloom_filters = BloomFiltersOf(properties, definition.schema),
          .merge_on_read = MergeOnReadOperations(properties),
          .lineage = VersionFor(base, definition) >= 3 ? LineageColumns() : std::vector<Field>()};
}

std::string DataFolder(const Properties& properties, const std::string& table_location) {
  return PropertyAs(ParseFolder, properties, kDataPathKey).value_or(JoinLocation(table_location, "data"));
}

void CheckLayoutProperty(std::string_view key, std::string_view value) {
  if (key == "write.format.default" && !EqualsIgnoreCase(value, "parquet")) {
    throw Unsupported(fmt::format("writing {} data files ('{}')", value, key), "use 'parquet'");
  }
  if (key == "write.object-storage.path" || key == "write.folder-storage.path") {
    throw Unsupported(fmt::format("the obsolete table property '{}'", key),
                      fmt::format("use '{}'", kDataPathKey));
  }
  if (std::ranges::any_of(kModeKeys, [&](const auto& mode) { return key == mode.second; }))
    ParseIsMergeOnRead(key, value);
  if (key == kCodecKey) ParseCodec(key, value);
  if (key == kLevelKey) ParseLevel(key, value);
  if (key == kTargetSizeKey || key == kRowGroupSizeKey) ParseSize(key, value);
  if (key == kDataPathKey) ParseFolder(key, value);
  if (key == kHashedKey || key == kPartitionedPathsKey) ParseFlag(key, value);
}

}  // namespace lochan::iceberg
