#include "formats/hudi/config.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/amounts.h"
#include "base/text.h"
#include "codec/compression.h"
#include "formats/hudi/java_properties.h"

namespace lochan::hudi {
namespace {

constexpr std::string_view kDerivedIdStart = "hudi-";
constexpr const char* kSlashedDatesKey = "hoodie.datasource.write.slash.separated.date.partitioning";
// Those that leave the choice to the payload class.
constexpr std::array kPlainMergeStrategies = {"eeb8d96f-b1e4-49fd-bbf8-28ac514178e5",
                                              "ce9acb64-bde0-424c-9b91-f6ebba25356d",
                                              "00000000-0000-0000-0000-000000000000"};
constexpr const char* kUseSpark =
    "write to it with Spark, or copy it with CREATE TABLE ... USING HUDI AS SELECT";

Error Unsupported(const std::string& feature, std::string next) {
  return {ErrorCode::kUnsupported,
          {.what = fmt::format("{} is not supported", feature), .next = std::move(next)}};
}

std::string_view WithoutPackage(std::string_view name) { return name.substr(name.rfind('.') + 1); }

void CheckReadable(const Config& config) {
  if (const int version = config.Version(); version != 6 && version != 8 && version != kWrittenVersion) {
    throw Unsupported(fmt::format("Hudi table version {}", version),
                      "Lochan reads versions 6, 8 and 9; in Spark, CALL upgrade_table changes a table's");
  }
  const char* copy = "copy its rows to another table with Spark";
  const std::string base = config.Get("hoodie.table.base.file.format");
  if (!base.empty() && !EqualsIgnoreCase(base, "parquet"))
    throw Unsupported(fmt::format("the Hudi base file format {}", base), copy);
  if (!config.Get("hoodie.bootstrap.base.path").empty()) throw Unsupported("a bootstrapped Hudi table", copy);
  if (const std::string format = config.Get("hoodie.table.format"); !format.empty() && format != "native")
    throw Unsupported(fmt::format("the Hudi table format {}", format), copy);
}

}  // namespace

std::optional<Config> Config::Read(const Place& place) {
  const std::string location = place.Meta(kPropertiesFile);
  // Hudi replaces the file by way of a backup.
  for (const std::string& file : {location, location + ".backup", location}) {
    const std::optional<std::string> text = place.services.store.Get(file);
    if (!text) continue;
    try {
      Config config(ParseJavaProperties(*text));
      if (config.Get(kNameKey).empty())
        throw Error(ErrorCode::kCorrupt,
                    {.what = "the file names no table", .next = "restore it from a backup"});
      CheckReadable(config);
      return config;
    } catch (const Error& error) {
      throw error.At(file);
    }
  }
  return std::nullopt;
}

std::string Config::Get(const std::string& key) const { return all_.contains(key) ? all_.at(key) : ""; }

bool Config::IsOn(const std::string& key) const { return EqualsIgnoreCase(Get(key), "true"); }

int Config::Version() const {
  return static_cast<int>(ParseInteger(Get("hoodie.table.version")).value_or(0));
}

std::string Config::Id() const {
  return all_.contains(kIdKey) ? Get(kIdKey) : fmt::format("{}{:08x}", kDerivedIdStart, Crc32(Get(kNameKey)));
}

bool Config::IsOwnCreation() const { return !Id().starts_with(kDerivedIdStart); }

bool Config::HasStamps() const { return !EqualsIgnoreCase(Get("hoodie.populate.meta.fields"), "false"); }

std::string Config::TimelineFolder() const {
  if (Version() == 6) return "";
  return all_.contains("hoodie.timeline.path") ? Get("hoodie.timeline.path") : "timeline";
}

std::string Config::ArchiveFolder() const {
  if (Version() == 6) return "archived";
  const std::string name = Get("hoodie.timeline.history.path");
  return JoinLocation(TimelineFolder(), name.empty() ? "history" : name);
}

std::vector<std::string> Config::OrderingFields() const {
  return SplitList(Get(all_.contains(kOrderingKey) ? kOrderingKey : "hoodie.table.precombine.field"));
}

std::vector<std::string> Config::PartitionFields() const {
  if (GetGenerator() == Generator::kOther || IsOn(kSlashedDatesKey)) return {};
  return SplitList(Get(kPartitionFieldsKey));
}

std::string Config::GeneratorName() const {
  return all_.contains(kGeneratorKey) ? Get(kGeneratorKey) : Get("hoodie.table.keygenerator.class");
}

Config::Generator Config::GetGenerator() const {
  const std::string name = ToLower(WithoutPackage(GeneratorName()));
  if (name.empty()) {
    const bool has_several = SplitList(Get(kPartitionFieldsKey)).size() > 1;
    return has_several ? Generator::kComplex : Generator::kPlain;
  }
  const auto is = [&](const std::string& stem) {
    return name == stem || name == stem + "_avro" || name == stem + "keygenerator" ||
           name == stem + "avrokeygenerator";
  };
  if (is("complex")) return Generator::kComplex;
  return is("simple") || is("non_partition") || is("nonpartitioned") ? Generator::kPlain : Generator::kOther;
}

bool Config::MergesByEventTime() const {
  const char* next = "SET hoodie.datasource.query.type = read_optimized reads the table's base files";
  for (const char* key :
       {"hoodie.table.partial.update.mode", "hoodie.record.merge.property.hoodie.payload.delete.field"}) {
    if (!Get(key).empty() && Get(key) != "NONE")
      throw Unsupported(fmt::format("{} = {}", key, Get(key)), next);
  }
  const std::string mode = Get(kMergeModeKey);
  if (mode == "COMMIT_TIME_ORDERING") return false;
  if (mode == "EVENT_TIME_ORDERING") return true;
  for (const char* key : {"hoodie.record.merge.strategy.id", "hoodie.compaction.record.merger.strategy"}) {
    if (const std::string id = Get(key); !id.empty() && std::ranges::count(kPlainMergeStrategies, id) == 0)
      throw Unsupported("the Hudi merge strategy " + id, next);
  }
  const std::string payload = Get("hoodie.compaction.payload.class");
  if (payload == "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload") return false;
  if (payload == "org.apache.hudi.common.model.DefaultHoodieRecordPayload" ||
      payload == "org.apache.hudi.common.model.EventTimeAvroPayload" || (payload.empty() && mode.empty()))
    return true;
  throw Unsupported(payload.empty() ? "the Hudi merge mode " + mode : "the Hudi payload class " + payload,
                    next);
}

void Config::CheckWritable() const {
  if (Version() != kWrittenVersion) {
    throw Unsupported(
        fmt::format("writing to Hudi table version {}", Version()),
        "upgrade it in Spark with Hudi 1.1: CALL upgrade_table(table => 't', to_version => 'NINE')");
  }
  if (GetGenerator() == Generator::kOther)
    throw Unsupported("writing with the Hudi key generator " + GeneratorName(), kUseSpark);
  if (!HasStamps()) throw Unsupported("writing with hoodie.populate.meta.fields = false", kUseSpark);
  for (const char* key :
       {"hoodie.table.cdc.enabled", "hoodie.datasource.write.drop.partition.columns", kSlashedDatesKey}) {
    if (IsOn(key)) throw Unsupported(fmt::format("writing with {} = true", key), kUseSpark);
  }
  try {
    MergesByEventTime();
  } catch (const Error& error) {
    throw Error(error.Code(), {.what = error.Text().what, .next = kUseSpark});
  }
}

PutResult WriteConfig(const Place& place, const Config& config, PutMode mode) {
  Properties all = config.All();
  all["hoodie.table.checksum"] =
      std::to_string(Crc32(config.Get("hoodie.database.name") + "." + config.Get(kNameKey)));
  place.DeleteChecksum(place.Meta(kPropertiesFile));
  return place.services.store.Put(place.Meta(kPropertiesFile), JavaPropertiesText(all), mode);
}

}  // namespace lochan::hudi
