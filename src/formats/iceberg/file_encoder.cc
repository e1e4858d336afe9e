#include "formats/iceberg/file_encoder.h"

#include <algorithm>
#include <array>

#include "formats/iceberg/avro_fields.h"
#include "formats/iceberg/bounds.h"
#include "formats/iceberg/column_properties.h"
#include "table/clustering.h"
#include "table/position_deletes.h"

namespace lochan::iceberg {
namespace {

// In the order of FileFormat.
constexpr std::array kFormatNames = {"PARQUET", "ORC", "AVRO"};

std::string ContentFieldJson() { return FieldJson(file_field::kContent, "content", "int"); }
std::string FirstRowIdFieldJson() {
  return OptionalFieldJson(file_field::kFirstRowId, "first_row_id", "long");
}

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

void WriteOffsets(const std::vector<std::int64_t>& offsets, avro::Encoder& encoder) {
  encoder.Presence(!offsets.empty());
  if (offsets.empty()) return;
  avro::Encoder items;
  for (const std::int64_t offset : offsets) items.Long(offset);
  encoder.Items(offsets.size(), items);
}

// A copy leaves out what later versions forbid, and spells out the first row id that it inherited.
bool IsCopied(const avro::Field& field) {
  const std::int32_t id = IdOf(field);
  return id != file_field::kFirstRowId && (id < file_field::kFirstRetired || id > file_field::kLastRetired);
}

}  // namespace

std::string EntrySchemaJson(const std::vector<std::string>& file_fields) {
  return RecordJson("manifest_entry",
                    {FieldJson(entry_field::kStatus, "status", "int"),
                     OptionalFieldJson(entry_field::kSnapshotId, "snapshot_id", "long"),
                     OptionalFieldJson(entry_field::kSequenceNumber, "sequence_number", "long"),
                     OptionalFieldJson(entry_field::kFileSequenceNumber, "file_sequence_number", "long"),
                     FieldJson(entry_field::kDataFile, "data_file", RecordJson("r2", file_fields))});
}

FileEncoder::FileEncoder(const TableMetadata& metadata, const PartitionCodec& partitions)
    : metadata_(metadata), partitions_(partitions) {
  const Schema schema{.columns = metadata.SchemaWithId(metadata.current_schema_id).columns};
  const SortOrderInfo* order = FindById(metadata.sort_orders, metadata.default_sort_order_id);
  for (const auto& [id, mode] :
       MetricsModesOf(metadata.properties, schema, order != nullptr ? order->fields : SortOrder()))
    columns_.emplace(id, Column{schema.FindField(id)->type, mode});
  for (const Field& column : PositionDeleteColumns()) columns_.emplace(column.id, Column{column.type, {}});
}

// Some readers want even the fields that are always null here.
std::vector<std::string> FileEncoder::Fields() const {
  std::vector<std::string> fields = {
      ContentFieldJson(),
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
      OptionalFieldJson(file_field::kSortOrderId, "sort_order_id", "int"),
      OptionalFieldJson(file_field::kReferencedDataFile, "referenced_data_file", "string")};
  if (metadata_.HasLineage()) {
    fields.insert(fields.end(), {OptionalFieldJson(file_field::kContentOffset, "content_offset", "long"),
                                 OptionalFieldJson(file_field::kContentSize, "content_size_in_bytes", "long"),
                                 FirstRowIdFieldJson()});
  }
  return fields;
}

void FileEncoder::Write(const ManifestEntry& entry, avro::Encoder& encoder) const {
  const DataFile& file = entry.file;
  encoder.Long(static_cast<std::int64_t>(entry.content));
  encoder.Bytes(file.location);
  encoder.Bytes(entry.vector ? "PUFFIN" : kFormatNames.at(static_cast<std::size_t>(file.format)));
  partitions_.Write(file.partition, encoder);
  encoder.Long(file.record_count.value());
  encoder.Long(file.size_bytes);
  WriteMetrics(file, encoder);
  encoder.Presence(false);  // Key metadata.
  WriteOffsets(file.split_offsets, encoder);
  encoder.Presence(false);  // Equality ids.
  const std::int64_t order = file.is_sorted ? metadata_.default_sort_order_id : kUnsortedOrderId;
  encoder.OptionalLong(entry.content == Content::kData ? std::optional(order) : std::nullopt);
  encoder.OptionalBytes(entry.referenced_data_file);
  if (!metadata_.HasLineage()) return;
  encoder.OptionalLong(entry.vector ? std::optional(entry.vector->offset) : std::nullopt);
  encoder.OptionalLong(entry.vector ? std::optional(entry.vector->length) : std::nullopt);
  encoder.Presence(false);  // The first row id is inherited.
}

void FileEncoder::WriteMetrics(const DataFile& file, avro::Encoder& encoder) const {
  const std::vector<FieldId> clustering = ClusteredBy(file);
  MetricsMap sizes;
  MetricsMap values;
  MetricsMap nulls;
  MetricsMap nans;
  MetricsMap lowers;
  MetricsMap uppers;
  for (const ColumnStats& stats : file.stats) {
    const auto column = columns_.find(stats.field);
    if (column == columns_.end()) continue;
    const Type& type = column->second.type;
    MetricsMode mode = column->second.mode;
    if (!mode.is_set && std::ranges::count(clustering, stats.field) > 0)
      mode = {.bound_length = kClusteredBoundLength};
    if (!mode.counts) continue;
    sizes.Add(stats.field, stats.size_bytes);
    values.Add(stats.field, stats.value_count);
    nulls.Add(stats.field, stats.null_count);
    if (type.IsFloatingPoint()) nans.Add(stats.field, stats.nan_count);
    if (mode.bound_length == 0 || !AreSafeBounds(stats.lower, stats.upper, type)) continue;
    if (stats.lower) lowers.Add(stats.field, EncodeLowerBound(*stats.lower, type, mode.bound_length));
    if (stats.upper) uppers.Add(stats.field, EncodeUpperBound(*stats.upper, type, mode.bound_length));
  }
  for (const MetricsMap* map : {&sizes, &values, &nulls, &nans, &lowers, &uppers}) map->WriteTo(encoder);
}

FileCopier::FileCopier(const avro::File& source, const TableMetadata& metadata)
    : has_lineage_(metadata.HasLineage()) {
  const std::vector<avro::Field>& entry_fields = source.schema->fields;
  const auto data_file = std::ranges::find(entry_fields, entry_field::kDataFile, IdOf);
  type_ = &DataFileType(*source.schema);
  lacks_content_ = std::ranges::count(type_->fields, file_field::kContent, IdOf) == 0;
  if (lacks_content_) fields_.push_back(ContentFieldJson());
  const std::vector<std::string> declarations = avro::NestedFieldDeclarations(
      source.schema_json, static_cast<std::size_t>(data_file - entry_fields.begin()));
  for (std::size_t i = 0; i < type_->fields.size(); ++i) {
    if (IsCopied(type_->fields[i])) fields_.push_back(declarations.at(i));
  }
  if (has_lineage_) fields_.push_back(FirstRowIdFieldJson());
  avro::ParseSchema(EntrySchemaJson(fields_));  // They must not lean on a type that was left behind.
}

void FileCopier::Write(const ManifestEntry& entry, avro::Encoder& encoder) const {
  if (lacks_content_) encoder.Long(static_cast<std::int64_t>(Content::kData));
  avro::Decoder decoder(entry.encoded_file);
  for (const avro::Field& field : type_->fields) {
    const std::string_view value = decoder.Skip(*field.type);
    if (IsCopied(field)) encoder.Raw(value);
  }
  if (has_lineage_) encoder.OptionalLong(entry.file.first_row_id);
}

}  // namespace lochan::iceberg
