#include "formats/iceberg/manifest_writer.h"

#include <algorithm>
#include <map>
#include <utility>

#include "formats/iceberg/avro_fields.h"
#include "formats/iceberg/bounds.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/schema_json.h"

namespace lochan::iceberg {
namespace {

// In the order in which ManifestBuilder writes them.
std::string EntrySchemaJson(const std::vector<std::string>& file_fields) {
  return RecordJson("manifest_entry",
                    {FieldJson(entry_field::kStatus, "status", "int"),
                     OptionalFieldJson(entry_field::kSnapshotId, "snapshot_id", "long"),
                     OptionalFieldJson(entry_field::kSequenceNumber, "sequence_number", "long"),
                     OptionalFieldJson(entry_field::kFileSequenceNumber, "file_sequence_number", "long"),
                     FieldJson(entry_field::kDataFile, "data_file", RecordJson("r2", file_fields))});
}

std::string ContentFieldJson() { return FieldJson(file_field::kContent, "content", "int"); }

// Writes what is common to all entries, and keeps the tallies. The caller follows each with its `data_file`.
class ManifestBuilder {
 public:
  ManifestBuilder(const SnapshotInfo& snapshot, std::int32_t spec_id)
      : description_{.spec_id = spec_id,
                     .sequence_number = snapshot.sequence_number,
                     .min_sequence_number = snapshot.sequence_number,
                     .added_snapshot_id = snapshot.id} {}

  avro::Encoder& StartAdded(const DataFile& file) {
    Start(EntryStatus::kAdded, description_.added_snapshot_id, description_.added, file);
    records_.Presence(false);  // Both sequence numbers are inherited.
    records_.Presence(false);
    return records_;
  }

  avro::Encoder& StartExisting(const ManifestEntry& entry) {
    description_.min_sequence_number = std::min(description_.min_sequence_number, entry.sequence_number);
    Start(EntryStatus::kExisting, entry.snapshot_id, description_.existing, entry.file);
    return KeepSequenceNumbers(entry);
  }

  avro::Encoder& StartDeleted(const ManifestEntry& entry) {
    Start(EntryStatus::kDeleted, description_.added_snapshot_id, description_.deleted, entry.file);
    return KeepSequenceNumbers(entry);
  }

  NewManifest Finish(const std::vector<std::string>& file_fields, avro::Metadata header,
                     std::optional<std::vector<FieldSummary>> partitions, IdSource& ids) {
    header["format-version"] = std::to_string(kUsualVersion);
    header["content"] = "data";
    header["partition-spec-id"] = std::to_string(description_.spec_id);
    std::string bytes = avro::WriteFile(EntrySchemaJson(file_fields), header, count_, records_, ids);
    description_.length = std::ssize(bytes);
    description_.partitions = std::move(partitions);
    return {description_, std::move(bytes)};
  }

 private:
  void Start(EntryStatus status, std::int64_t snapshot_id, Tally& tally, const DataFile& file) {
    ++count_;
    ++tally.files;
    tally.rows += file.record_count.value();
    records_.Long(static_cast<std::int64_t>(status));
    records_.OptionalLong(snapshot_id);
  }

  avro::Encoder& KeepSequenceNumbers(const ManifestEntry& entry) {
    records_.OptionalLong(entry.sequence_number);
    records_.OptionalLong(entry.file_sequence_number);
    return records_;
  }

  ManifestFile description_;
  avro::Encoder records_;
  std::size_t count_ = 0;
};

// A map from column id, whose key has the field id `key_id` and whose value has the next.
std::string MapFieldJson(std::int32_t id, std::string_view name, std::int32_t key_id,
                         std::string_view value_type) {
  const std::string pair =
      RecordJson(fmt::format("k{}_v{}", key_id, key_id + 1),
                 {FieldJson(key_id, "key", "int"), FieldJson(key_id + 1, "value", value_type)});
  return OptionalFieldJson(id, name,
                           fmt::format(R"({{"type":"array","logicalType":"map","items":{}}})", pair));
}

std::string ListFieldJson(std::int32_t id, std::string_view name, std::string_view item_type) {
  return OptionalFieldJson(
      id, name, fmt::format(R"({{"type":"array","items":"{}","element-id":{}}})", item_type, id + 1));
}

class MetricsMap {
 public:
  void Add(FieldId id, std::optional<std::int64_t> count) {
    if (count) Key(id).Long(*count);
  }
  void Add(FieldId id, const std::optional<std::string>& bound) {
    if (bound) Key(id).Bytes(*bound);
  }

  void WriteTo(avro::Encoder& encoder) const {
    encoder.Presence(true);
    encoder.Items(count_, pairs_);
  }

 private:
  avro::Encoder& Key(FieldId id) {
    ++count_;
    pairs_.Long(static_cast<std::int32_t>(id));
    return pairs_;
  }

  avro::Encoder pairs_;
  std::size_t count_ = 0;
};

// Writes the `data_file` of new files.
class FileEncoder {
 public:
  FileEncoder(const Schema& schema, const PartitionCodec& partitions, const Properties& properties)
      : partitions_(partitions) {
    ForEachLeaf(schema.columns, [&](const Field& leaf) {
      columns_.emplace(leaf.id, Column{leaf.type, MetricsModeOf(properties, schema.DottedName(leaf.id))});
    });
  }

  // Some readers want even the fields that are always null here.
  std::vector<std::string> Fields() const {
    return {ContentFieldJson(),
            FieldJson(file_field::kPath, "file_path", "string"),
            FieldJson(file_field::kFormat, "file_format", "string"),
            FieldJson(file_field::kPartition, "partition", partitions_.AvroTypeJson()),
            FieldJson(file_field::kRecordCount, "record_count", "long"),
            FieldJson(file_field::kSize, "file_size_in_bytes", "long"),
            MapFieldJson(file_field::kColumnSizes, "column_sizes", 117, "long"),
            MapFieldJson(file_field::kValueCounts, "value_counts", 119, "long"),
            MapFieldJson(file_field::kNullCounts, "null_value_counts", 121, "long"),
            MapFieldJson(file_field::kNanCounts, "nan_value_counts", 138, "long"),
            MapFieldJson(file_field::kLowerBounds, "lower_bounds", 126, "bytes"),
            MapFieldJson(file_field::kUpperBounds, "upper_bounds", 129, "bytes"),
            OptionalFieldJson(file_field::kKeyMetadata, "key_metadata", "bytes"),
            ListFieldJson(file_field::kSplitOffsets, "split_offsets", "long"),
            ListFieldJson(file_field::kEqualityIds, "equality_ids", "int"),
            OptionalFieldJson(file_field::kSortOrderId, "sort_order_id", "int")};
  }

  void Write(const DataFile& file, avro::Encoder& encoder) const {
    constexpr int kFieldsAfterBounds = 4;
    encoder.Long(static_cast<std::int64_t>(Content::kData));
    encoder.Bytes(file.location);
    encoder.Bytes("PARQUET");
    partitions_.Write(file.partition, encoder);
    encoder.Long(file.record_count.value());
    encoder.Long(file.size_bytes);
    MetricsMap().WriteTo(encoder);  // Column sizes.
    WriteMetrics(file.stats, encoder);
    for (int i = 0; i < kFieldsAfterBounds; ++i) encoder.Presence(false);
  }

 private:
  struct Column {
    Type type;
    MetricsMode mode;
  };

  void WriteMetrics(const std::vector<ColumnStats>& all_stats, avro::Encoder& encoder) const {
    MetricsMap values;
    MetricsMap nulls;
    MetricsMap nans;
    MetricsMap lowers;
    MetricsMap uppers;
    for (const ColumnStats& stats : all_stats) {
      const auto column = columns_.find(stats.field);
      if (column == columns_.end() || !column->second.mode.counts) continue;
      const auto& [type, mode] = column->second;
      values.Add(stats.field, stats.value_count);
      nulls.Add(stats.field, stats.null_count);
      if (type.IsFloatingPoint()) nans.Add(stats.field, stats.nan_count);
      if (mode.bound_length == 0) continue;
      if (stats.lower) lowers.Add(stats.field, EncodeLowerBound(*stats.lower, type, mode.bound_length));
      if (stats.upper) uppers.Add(stats.field, EncodeUpperBound(*stats.upper, type, mode.bound_length));
    }
    for (const MetricsMap* map : {&values, &nulls, &nans, &lowers, &uppers}) map->WriteTo(encoder);
  }

  const PartitionCodec& partitions_;
  std::map<FieldId, Column> columns_;
};

// Copies the `data_file` of another manifest's entries, bringing one of version 1 up to version 2.
class FileCopier {
 public:
  explicit FileCopier(const avro::File& source) {
    const std::vector<avro::Field>& entry_fields = source.schema->fields;
    const auto data_file = std::ranges::find(entry_fields, entry_field::kDataFile, IdOf);
    type_ = data_file->type.get();
    lacks_content_ = std::ranges::count(type_->fields, file_field::kContent, IdOf) == 0;
    if (lacks_content_) fields_.push_back(ContentFieldJson());
    const std::vector<std::string> declarations = avro::NestedFieldDeclarations(
        source.schema_json, static_cast<std::size_t>(data_file - entry_fields.begin()));
    for (std::size_t i = 0; i < type_->fields.size(); ++i) {
      if (!IsRetired(type_->fields[i])) fields_.push_back(declarations.at(i));
    }
    avro::ParseSchema(EntrySchemaJson(fields_));  // They must not lean on a type that was left behind.
  }

  const std::vector<std::string>& Fields() const { return fields_; }

  void Write(const ManifestEntry& entry, avro::Encoder& encoder) const {
    if (lacks_content_) encoder.Long(static_cast<std::int64_t>(Content::kData));
    avro::Decoder decoder(entry.encoded_file);
    for (const avro::Field& field : type_->fields) {
      const std::string_view value = decoder.Skip(*field.type);
      if (!IsRetired(field)) encoder.Raw(value);
    }
  }

 private:
  static bool IsRetired(const avro::Field& field) {
    return IdOf(field) >= file_field::kFirstRetired && IdOf(field) <= file_field::kLastRetired;
  }

  const avro::Type* type_;
  bool lacks_content_;
  std::vector<std::string> fields_;
};

}  // namespace

NewManifest WriteAddedManifest(std::span<const DataFile> files, const TableMetadata& metadata,
                               const SnapshotInfo& snapshot, IdSource& ids) {
  const SchemaInfo& schema_info = metadata.SchemaWithId(metadata.current_schema_id);
  const SpecInfo& spec = metadata.SpecWithId(metadata.default_spec_id);
  const Schema schema{.columns = schema_info.columns};
  const PartitionCodec partitions(spec, schema);
  const FileEncoder encoder(schema, partitions, metadata.properties);
  ManifestBuilder builder(snapshot, spec.id);
  for (const DataFile& file : files) encoder.Write(file, builder.StartAdded(file));
  return builder.Finish(encoder.Fields(),
                        {{"schema", schema_info.json},
                         {"schema-id", std::to_string(schema_info.id)},
                         {"partition-spec", SpecFieldsJson(spec)}},
                        partitions.Summarize(files), ids);
}

NewManifest RewriteManifest(const avro::File& source, const ManifestFile& description,
                            const std::vector<ManifestEntry>& entries,
                            const std::unordered_set<std::string_view>& paths, const SnapshotInfo& snapshot,
                            IdSource& ids) {
  const FileCopier copier(source);
  ManifestBuilder builder(snapshot, description.spec_id);
  for (const ManifestEntry& entry : entries) {
    copier.Write(entry,
                 paths.contains(entry.file.key) ? builder.StartDeleted(entry) : builder.StartExisting(entry));
  }
  // Summaries cover deleted entries too, so the old ones still hold.
  avro::Metadata header = source.metadata;
  header.erase("iceberg.schema");  // It would describe the old Avro schema.
  return builder.Finish(copier.Fields(), std::move(header), description.partitions, ids);
}

}  // namespace lochan::iceberg
