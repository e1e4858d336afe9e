#include "formats/hudi/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/amounts.h"
#include "base/bad_setting.h"
#include "base/text.h"
#include "formats/hudi/definition.h"

namespace lochan::hudi {
namespace {

constexpr std::array kOperationKeys = {"hoodie.datasource.write.operation",
                                       "hoodie.spark.sql.insert.into.operation"};
constexpr std::int64_t kUsualBuckets = 256;
constexpr std::int64_t kMaxBuckets = 99'999'999;  // The name of a group has eight digits for it.
constexpr std::int64_t kUsualFileBytes = 120 * kMebibyte;
constexpr std::int64_t kUsualHours = 168;
constexpr std::int64_t kMaxHours = 1'000'000;

class Reader {
 public:
  Reader(const Config& config, const Properties& properties) : config_(config), properties_(properties) {}

  std::optional<std::string> Text(std::string_view key) const {
    const std::optional<std::string> own = FindProperty(properties_, {key});
    return own ? own : FindProperty(config_.All(), {key});
  }

  // The first of `words` unless it is set.
  std::string Word(std::string_view key, const std::vector<std::string>& words) const {
    std::string word = ToLower(Text(key).value_or(words.front()));
    if (std::ranges::count(words, word) > 0) return word;
    throw BadProperty(key, word, fmt::format("one of {}", fmt::join(words, ", ")));
  }

  std::int64_t Number(std::string_view key, std::int64_t usual, std::int64_t least, std::int64_t most) const {
    const std::optional<std::string> text = Text(key);
    const std::optional<std::int64_t> number = text ? ParseInteger(*text) : usual;
    if (number >= least && number <= most) return *number;
    throw BadProperty(key, text.value(), fmt::format("a whole number from {} to {}", least, most));
  }

 private:
  const Config& config_;
  const Properties& properties_;
};

std::vector<FieldId> OrderingOf(const Config& config, const Schema& schema) {
  if (!config.MergesByEventTime()) return {};
  // Old writers name a field `ts` even if there is none.
  if (config.OrderingFields() == std::vector<std::string>{"ts"} && schema.FindColumn("ts") == nullptr)
    return {};
  return FieldsNamed(schema, config.OrderingFields(), "preCombineField");
}

std::optional<FieldId> TombstoneOf(const Schema& schema) {
  const Field* column = schema.FindColumn(kTombstoneColumn);
  return column != nullptr && column->type.kind == TypeKind::kBoolean ? std::optional(column->id)
                                                                      : std::nullopt;
}

void ReadBuckets(const Reader& reader, const Schema& schema, Settings& settings) {
  const std::vector<FieldId>& key = settings.keys.fields;
  reader.Word("hoodie.index.bucket.engine", {"simple"});
  settings.keys.buckets =
      static_cast<std::int32_t>(reader.Number(kIndexKeys[1], kUsualBuckets, 1, kMaxBuckets));
  const std::optional<std::string> names = reader.Text(kIndexKeys[2]);
  const std::vector<FieldId> hashed = names ? FieldsNamed(schema, SplitList(*names), kIndexKeys[2]) : key;
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (std::ranges::count(hashed, key[i]) > 0) settings.hashed.push_back(i);
  }
  if (hashed.empty() || settings.hashed.size() < hashed.size()) {
    throw Error(ErrorCode::kInvalid,
                {.what = "a bucket index hashes fields of the record key",
                 .next = fmt::format("set primaryKey, and name only its fields in {}", kIndexKeys[2])});
  }
}

}  // namespace

Settings ReadSettings(const Config& config, const TableDefinition& definition) {
  const Reader reader(config, definition.properties);
  const Schema& schema = definition.schema;
  const std::string index =
      reader.Word(kIndexKeys[0], {"simple", "bloom", "bucket", "global_simple", "global_bloom",
                                  "record_index", "global_record_level_index", "record_level_index"});
  Settings settings{
      .keys = RecordKeys{.fields = FieldsNamed(schema, config.KeyFields(), "primaryKey"),
                         .ordering = OrderingOf(config, schema),
                         .tombstone = TombstoneOf(schema),
                         .is_global = index.starts_with("global") || index == "record_index",
                         .upserts = reader.Word(reader.Text(kOperationKeys[0]) ? kOperationKeys[0]
                                                                               : kOperationKeys[1],
                                                {"insert", "bulk_insert", "upsert"}) == "upsert"},
      .compression =
          reader.Word("hoodie.parquet.compression.codec", {"snappy", "zstd", "gzip", "uncompressed"}),
      .target_file_bytes =
          reader.Number("hoodie.parquet.max.file.size", kUsualFileBytes, 1, kMebibyte * kMebibyte)};
  for (const FieldId id : settings.keys.fields) {
    const Type& type = schema.FindField(id)->type;
    if (!type.IsFloatingPoint() && type.kind != TypeKind::kBinary) continue;
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("{} is {}, and so cannot be part of a Hudi record key",
                                     schema.DottedName(id), TypeName(type)),
                 .next = "store it as a STRING or a DECIMAL"});
  }
  if (index == "bucket") ReadBuckets(reader, schema, settings);
  return settings;
}

std::int64_t ReadRetentionMs(const Config& config, const Properties& properties) {
  const Reader reader(config, properties);
  const std::int64_t by_old_name = reader.Number("hoodie.cleaner.hours.retained", kUsualHours, 0, kMaxHours);
  return kHourMs * reader.Number("hoodie.clean.hours.retained", by_old_name, 0, kMaxHours);
}

MergeRule MergeRuleOf(const Config& config, const Schema& schema) {
  MergeRule rule{.key = StampColumn(Stamp::kKey).id,
                 .ordering = OrderingOf(config, schema),
                 .tombstone = TombstoneOf(schema)};
  std::vector<FieldId> needed = rule.ordering;
  if (rule.tombstone) needed.push_back(*rule.tombstone);
  if (config.HasStamps()) {
    rule.columns.columns = {StampColumn(Stamp::kKey)};
  } else if (const std::vector<FieldId> key = FieldsNamed(schema, config.KeyFields(), "primaryKey");
             key.size() == 1) {
    needed.push_back(rule.key = key.front());
  } else {
    throw Error(ErrorCode::kUnsupported,
                {.what = "Hudi logs with no meta fields need a record key of one field"});
  }
  for (const FieldId id : needed) {
    const Field& column = *schema.PathTo(id).front();
    if (rule.columns.FindField(column.id) == nullptr) rule.columns.columns.push_back(column);
  }
  rule.mapping = MappingByName(rule.columns.columns);
  return rule;
}

bool HasOneSpelling(const Type& type) {
  return type.kind <= TypeKind::kLong || type.kind == TypeKind::kDecimal || type.kind == TypeKind::kDate ||
         type.kind == TypeKind::kString;
}

}  // namespace lochan::hudi
