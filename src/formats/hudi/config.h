// What hoodie.properties says of a table. Plain values.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "formats/hudi/place.h"

namespace lochan::hudi {

inline constexpr int kWrittenVersion = 9;
inline constexpr const char* kPropertiesFile = "hoodie.properties";

inline constexpr const char* kTableTypeKey = "hoodie.table.type";
inline constexpr const char* kKeyFieldsKey = "hoodie.table.recordkey.fields";
inline constexpr const char* kPartitionFieldsKey = "hoodie.table.partition.fields";
inline constexpr const char* kOrderingKey = "hoodie.table.ordering.fields";
inline constexpr const char* kMergeModeKey = "hoodie.record.merge.mode";
inline constexpr const char* kGeneratorKey = "hoodie.table.keygenerator.type";
inline constexpr const char* kHiveStyleKey = "hoodie.datasource.write.hive_style_partitioning";
inline constexpr const char* kEscapesKey = "hoodie.datasource.write.partitionpath.urlencode";
inline constexpr const char* kFirstSchemaKey = "hoodie.table.create.schema";
inline constexpr const char* kNameKey = "hoodie.table.name";
inline constexpr std::array kMetadataTableKeys = {"hoodie.table.metadata.partitions",
                                                  "hoodie.table.metadata.partitions.inflight"};
// Hudi's tables have no id. One that has this has been written by Lochan.
inline constexpr const char* kIdKey = "lochan.table.id";

class Config {
 public:
  enum class Generator : std::uint8_t { kPlain, kComplex, kOther };

  // Nullopt if there is no table. Throws kUnsupported for one that cannot be read.
  static std::optional<Config> Read(const Place& place);
  explicit Config(Properties all) : all_(std::move(all)) {}

  const Properties& All() const { return all_; }
  // Empty if it is not set.
  std::string Get(const std::string& key) const;
  bool IsOn(const std::string& key) const;

  int Version() const;
  std::string Id() const;
  bool IsOwnCreation() const;
  bool HasLogs() const { return Get(kTableTypeKey) == "MERGE_ON_READ"; }
  bool HasStamps() const;
  bool IsUtc() const { return Get("hoodie.table.timeline.timezone") == "UTC"; }
  // Below .hoodie.
  std::string TimelineFolder() const;
  std::string ArchiveFolder() const;

  // With dots, for fields of structs.
  std::vector<std::string> KeyFields() const { return SplitList(Get(kKeyFieldsKey)); }
  std::vector<std::string> OrderingFields() const;
  // None if folders are not named after values as they are.
  std::vector<std::string> PartitionFields() const;
  Generator GetGenerator() const;
  // Whether the ordering fields decide which record of a key counts, and not the order of commits. Throws
  // kUnsupported for a rule that Lochan does not know.
  bool MergesByEventTime() const;

  // Throws kUnsupported, with the way round it.
  void CheckWritable() const;

  bool operator==(const Config&) const = default;

 private:
  std::string GeneratorName() const;

  Properties all_;
};

// Replaces the file, or with kCreate makes the table.
PutResult WriteConfig(const Place& place, const Config& config, PutMode mode);

}  // namespace lochan::hudi
