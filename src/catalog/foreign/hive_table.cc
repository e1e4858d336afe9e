#include "catalog/foreign/hive_table.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "catalog/foreign/hive_types.h"
#include "formats/delta/partition_values.h"
#include "formats/hive/folder_snapshot.h"
#include "formats/hive/folder_table.h"
#include "formats/hive/layout.h"
#include "storage/location.h"

namespace lochan {
namespace {

// Hides a file from every engine until it is committed.
constexpr std::string_view kStagedMark = "_staged-";
constexpr std::int64_t kFileBytes = std::int64_t{256} << 20;

Error Refusal(const HiveTable& table, std::string_view what, std::string next) {
  return {ErrorCode::kUnsupported,
          {.what = fmt::format("{} {}", table.name.ToString(), what), .next = std::move(next)}};
}

// Hive's text has no quotes, and marks of its own inside nested values.
Properties TextOptions(const HiveTable& table, const Schema& schema) {
  Properties given = table.storage.serde_parameters;
  given.insert(table.parameters.begin(), table.parameters.end());
  given.insert({{"field.delim", "\x01"}, {"serialization.null.format", "\\N"}});
  const auto is_odd = [](const Field& column) {
    return column.type.IsNested() || column.type.kind == TypeKind::kBinary;
  };
  const auto is_set = [&](const char* key) { return given.contains(key) && given.at(key) != "0"; };
  if (std::ranges::any_of(schema.columns, is_odd) || is_set("escape.delim") ||
      is_set("skip.header.line.count") || is_set("skip.footer.line.count"))
    throw Refusal(table, "is text with nested or binary values, escapes or headers",
                  "load its files with COPY INTO");
  return {{"header", "false"},
          {"sep", given["field.delim"]},
          {"quote", ""},
          {"nullValue", given["serialization.null.format"]}};
}

TableDefinition DefinitionOf(const HiveTable& table) {
  TableDefinition definition{.comment = table.Parameter("comment")};
  const auto add = [&](const HiveColumn& column) {
    definition.schema.AddColumn(
        {.name = column.name, .type = ParseHiveType(column.type), .comment = column.comment});
    return definition.schema.columns.back().id;
  };
  std::ranges::for_each(table.columns, add);
  for (const HiveColumn& key : table.partition_keys)
    definition.partitioning.push_back({add(key), {}, key.name});
  if (FileKindOf(table.storage) == "csv") definition.properties = TextOptions(table, definition.schema);
  return definition;
}

// Hive reads timestamps and decimals only in forms of Parquet that Lochan does not write.
bool IsReadByHive(const Field& field) {
  return field.type.kind != TypeKind::kTimestampTz && field.type.kind != TypeKind::kDecimal &&
         std::ranges::all_of(field.type.children, IsReadByHive);
}

struct Append final : PreparedCommit {
  Append(ObjectStore& its_store, std::vector<DataFile> staged) : store(its_store), files(std::move(staged)) {}

  void Discard() override {}
  void AfterPublish() override {
    for (const DataFile& file : files) store.Delete(file.location);
  }

  ObjectStore& store;
  std::vector<DataFile> files;
};

class MetastoreTable final : public hive::FolderTable, private Publisher {
 public:
  MetastoreTable(std::shared_ptr<Metastore> metastore, HiveTable table, const hive::FolderFormat& format,
                 const Services& services)
      : FolderTable(format, format.FolderAt(table.storage.location), DefinitionOf(table)),
        metastore_(std::move(metastore)),
        table_(std::move(table)),
        services_(services),
        names_(GetDefinition()) {
    if (table_.partition_keys.empty()) partitions_.push_back({{}, Location()});
    if (!table_.partition_keys.empty()) ReadPartitions();
  }

  std::shared_ptr<const Snapshot> Latest() override {
    return hive::MakeFolderSnapshot(GetFolder(), GetDefinition(), partitions_);
  }

  WriteLayout BeginWrite(const Snapshot& /*base*/, const TableDefinition& /*definition*/) override {
    if (table_.is_bucketed || table_.parameters.contains("spark.sql.sources.schema.numBuckets"))
      throw Refusal(table_, "is a bucketed Hive table, and cannot be written to",
                    "write to it with Hive or Spark");
    std::vector<Field> columns = GetDefinition().schema.columns;
    if (GetFormat().Name() != "parquet" || !std::ranges::all_of(columns, IsReadByHive)) throw OnlyAppends();
    columns.resize(table_.columns.size());
    return {.columns = std::move(columns),
            .write_field_ids = false,
            .compression = "snappy",
            .target_file_bytes = kFileBytes,
            .new_location = [this](const PartitionValues& values) {
              return JoinLocation(FolderOf(values),
                                  fmt::format("{}{}.parquet", kStagedMark, services_.ids.NewUuid()));
            }};
  }

  std::unique_ptr<PreparedCommit> Prepare(const Snapshot& /*base*/, const Change& change) override {
    const auto is_staged = [](const DataFile& file) {
      return FileName(file.location).starts_with(kStagedMark);
    };
    if (change.operation != Operation::kAppend || change.definition || change.progress ||
        !std::ranges::all_of(change.added, is_staged))
      throw OnlyAppends();
    return std::make_unique<Append>(services_.store, change.added);
  }

  Publisher& GetPublisher() override { return *this; }

 private:
  // As in Hive on an object store, the files appear one by one.
  PublishResult Publish(std::span<PreparedCommit* const> commits) override {
    std::vector<std::string> shown;
    try {
      std::set<std::string> noted;
      for (const DataFile& file : dynamic_cast<Append&>(*commits.front()).files) {
        const std::string folder(ParentFolder(file.location));
        if (noted.insert(folder).second)
          metastore_->NoteGrowth(table_.name, {TextsOf(file.partition), HiveStorage{folder}});
        shown.push_back(
            JoinLocation(folder, "part-" + std::string(FileName(file.location).substr(kStagedMark.size()))));
        services_.store.Copy({file.location, file.size_bytes}, shown.back(), PutMode::kOverwrite);
      }
    } catch (const Error& error) {
      services_.store.DeleteAll(shown);
      throw WithoutDoubt(error);
    }
    return PublishResult::kPublished;
  }

  void ReadPartitions() {
    const std::span keys = std::span(GetDefinition().schema.columns).subspan(table_.columns.size());
    for (const HivePartition& partition : metastore_->Partitions(table_.name)) {
      if (partition.values.size() != keys.size() || FileKindOf(partition.storage) != GetFormat().Name()) {
        throw Refusal(
            table_,
            fmt::format("has a partition of another format or layout at {}", partition.storage.location),
            "rewrite that partition with Hive or Spark");
      }
      hive::PlacedPartition& placed =
          partitions_.emplace_back(PartitionValues(), NormalizeLocation(partition.storage.location));
      for (std::size_t i = 0; i < keys.size(); ++i)
        placed.values.push_back(hive::ReadPartitionValue(partition.values[i], keys[i]));
    }
  }

  std::string FolderOf(const PartitionValues& values) const {
    const auto known = std::ranges::find(partitions_, values, &hive::PlacedPartition::values);
    return known != partitions_.end() ? known->folder
                                      : NormalizeLocation(JoinLocation(Location(), names_.Folder(values)));
  }

  std::vector<std::string> TextsOf(const PartitionValues& values) const {
    const auto texts = names_.Serialize(values);
    std::vector<std::string> ordered;
    ordered.reserve(texts.size());
    for (const HiveColumn& key : table_.partition_keys)
      ordered.push_back(texts.at(key.name).value_or(std::string(hive::kNullText)));
    return ordered;
  }

  Error OnlyAppends() const {
    return Refusal(table_,
                   "is a Hive table, which takes only INSERT INTO, in Parquet with no timestamps or decimals",
                   "change it with Hive or Spark, or copy it with CREATE TABLE ... AS");
  }

  const std::shared_ptr<Metastore> metastore_;
  const HiveTable table_;
  const Services services_;
  const delta::PartitionColumns names_;  // Delta names its folders as Hive does.
  std::vector<hive::PlacedPartition> partitions_;
};

}  // namespace

std::string_view FileKindOf(const HiveStorage& storage) {
  const auto reads_with = [&](std::string_view name) { return storage.input_format.ends_with(name); };
  if (reads_with(".MapredParquetInputFormat")) return "parquet";
  if (reads_with(".OrcInputFormat")) return "orc";
  if (reads_with(".AvroContainerInputFormat")) return "avro";
  if (reads_with(".TextInputFormat") && storage.serde.ends_with(".JsonSerDe")) return "json";
  return reads_with(".TextInputFormat") && storage.serde.ends_with(".LazySimpleSerDe") ? "csv" : "";
}

std::shared_ptr<Table> OpenHiveTable(std::shared_ptr<Metastore> metastore, HiveTable table,
                                     const hive::FolderFormat& format, const Services& services) {
  if (EqualsIgnoreCase(table.Parameter("transactional"), "true"))
    throw Refusal(table, "is a Hive ACID table, which is not supported",
                  "copy it to an Iceberg table with Hive");
  return std::make_shared<MetastoreTable>(std::move(metastore), std::move(table), format, services);
}

}  // namespace lochan
