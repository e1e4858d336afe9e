#include "formats/iceberg/manifest_list.h"

#include <algorithm>

#include "formats/iceberg/avro_fields.h"
#include "formats/iceberg/metadata_codecs.h"

namespace lochan::iceberg {
namespace {

constexpr std::int32_t kManifestPath = 500;
constexpr std::int32_t kManifestLength = 501;
constexpr std::int32_t kSpecId = 502;
constexpr std::int32_t kAddedSnapshotId = 503;
constexpr std::int32_t kAddedFiles = 504;
constexpr std::int32_t kExistingFiles = 505;
constexpr std::int32_t kDeletedFiles = 506;
constexpr std::int32_t kPartitions = 507;
constexpr std::int32_t kContainsNull = 509;
constexpr std::int32_t kLowerBound = 510;
constexpr std::int32_t kUpperBound = 511;
constexpr std::int32_t kAddedRows = 512;
constexpr std::int32_t kExistingRows = 513;
constexpr std::int32_t kDeletedRows = 514;
constexpr std::int32_t kSequenceNumber = 515;
constexpr std::int32_t kMinSequenceNumber = 516;
constexpr std::int32_t kContent = 517;
constexpr std::int32_t kContainsNan = 518;
constexpr std::int32_t kKeyMetadata = 519;
constexpr std::int32_t kFirstRowId = 520;

constexpr int kTallyFields = 6;

FieldSummary ReadSummary(avro::Decoder& decoder, const avro::Type& type) {
  RequireFields(type, {kContainsNull, kLowerBound, kUpperBound});
  FieldSummary summary;
  for (const avro::Field& field : type.fields) {
    switch (IdOf(field)) {
      case kContainsNull: summary.contains_null = decoder.OptionalBoolean(*field.type).value_or(true); break;
      case kContainsNan: summary.contains_nan = decoder.OptionalBoolean(*field.type); break;
      case kLowerBound: summary.lower_bound = decoder.OptionalBytes(*field.type); break;
      case kUpperBound: summary.upper_bound = decoder.OptionalBytes(*field.type); break;
      default: decoder.Skip(*field.type);
    }
  }
  return summary;
}

std::optional<std::vector<FieldSummary>> ReadSummaries(avro::Decoder& decoder, const avro::Type& type) {
  std::vector<FieldSummary> summaries;
  const bool present = decoder.OptionalArray(
      type, [&](const avro::Type& item) { summaries.push_back(ReadSummary(decoder, decoder.Branch(item))); });
  if (!present) return std::nullopt;
  return summaries;
}

ManifestFile ReadManifestFile(avro::Decoder& decoder, const avro::Type& type) {
  ManifestFile manifest;
  int tallies = 0;
  for (const avro::Field& field : type.fields) {
    const auto long_or_zero = [&] { return decoder.OptionalLong(*field.type).value_or(0); };
    const auto read_tally = [&](std::int64_t& tally) {
      const std::int64_t value = decoder.OptionalLong(*field.type).value_or(-1);
      if (value < 0) return;
      tally = value;
      ++tallies;
    };
    switch (IdOf(field)) {
      case kManifestPath: manifest.path = ReadBytes(decoder, field); break;
      case kManifestLength: manifest.length = ReadLong(decoder, field); break;
      case kSpecId: manifest.spec_id = static_cast<std::int32_t>(ReadLong(decoder, field)); break;
      case kContent: manifest.holds_deletes = long_or_zero() != 0; break;
      case kSequenceNumber: manifest.sequence_number = long_or_zero(); break;
      case kMinSequenceNumber: manifest.min_sequence_number = long_or_zero(); break;
      case kAddedSnapshotId: manifest.added_snapshot_id = long_or_zero(); break;
      case kAddedFiles: read_tally(manifest.added.files); break;
      case kExistingFiles: read_tally(manifest.existing.files); break;
      case kDeletedFiles: read_tally(manifest.deleted.files); break;
      case kAddedRows: read_tally(manifest.added.rows); break;
      case kExistingRows: read_tally(manifest.existing.rows); break;
      case kDeletedRows: read_tally(manifest.deleted.rows); break;
      case kPartitions: manifest.partitions = ReadSummaries(decoder, *field.type); break;
      case kFirstRowId: manifest.first_row_id = decoder.OptionalLong(*field.type); break;
      case kKeyMetadata: manifest.key_metadata = decoder.OptionalBytes(*field.type); break;
      default: decoder.Skip(*field.type);
    }
  }
  manifest.has_tallies = tallies == kTallyFields;
  if (!manifest.has_tallies) manifest.added = manifest.existing = manifest.deleted = {};
  return manifest;
}

std::string SchemaJson(bool has_lineage) {
  const std::string summary = RecordJson("r508", {FieldJson(kContainsNull, "contains_null", "boolean"),
                                                  OptionalFieldJson(kContainsNan, "contains_nan", "boolean"),
                                                  OptionalFieldJson(kLowerBound, "lower_bound", "bytes"),
                                                  OptionalFieldJson(kUpperBound, "upper_bound", "bytes")});
  const std::string summaries = fmt::format(R"({{"type":"array","items":{},"element-id":508}})", summary);
  std::vector<std::string> fields = {FieldJson(kManifestPath, "manifest_path", "string"),
                                     FieldJson(kManifestLength, "manifest_length", "long"),
                                     FieldJson(kSpecId, "partition_spec_id", "int"),
                                     FieldJson(kContent, "content", "int"),
                                     FieldJson(kSequenceNumber, "sequence_number", "long"),
                                     FieldJson(kMinSequenceNumber, "min_sequence_number", "long"),
                                     FieldJson(kAddedSnapshotId, "added_snapshot_id", "long"),
                                     FieldJson(kAddedFiles, "added_files_count", "int"),
                                     FieldJson(kExistingFiles, "existing_files_count", "int"),
                                     FieldJson(kDeletedFiles, "deleted_files_count", "int"),
                                     FieldJson(kAddedRows, "added_rows_count", "long"),
                                     FieldJson(kExistingRows, "existing_rows_count", "long"),
                                     FieldJson(kDeletedRows, "deleted_rows_count", "long"),
                                     OptionalFieldJson(kPartitions, "partitions", summaries),
                                     OptionalFieldJson(kKeyMetadata, "key_metadata", "bytes")};
  if (has_lineage) fields.push_back(OptionalFieldJson(kFirstRowId, "first_row_id", "long"));
  return RecordJson("manifest_file", fields);
}

void WriteSummaries(const std::vector<FieldSummary>& summaries, avro::Encoder& encoder) {
  avro::Encoder items;
  for (const FieldSummary& summary : summaries) {
    items.Boolean(summary.contains_null);
    items.Presence(summary.contains_nan.has_value());
    if (summary.contains_nan.has_value()) items.Boolean(*summary.contains_nan);
    items.OptionalBytes(summary.lower_bound);
    items.OptionalBytes(summary.upper_bound);
  }
  encoder.Items(summaries.size(), items);
}

void WriteManifestFile(const ManifestFile& manifest, avro::Encoder& encoder) {
  encoder.Bytes(manifest.path);
  encoder.Long(manifest.length);
  encoder.Long(manifest.spec_id);
  encoder.Long(manifest.holds_deletes ? 1 : 0);
  encoder.Long(manifest.sequence_number);
  encoder.Long(manifest.min_sequence_number);
  encoder.Long(manifest.added_snapshot_id);
  for (const Tally& tally : {manifest.added, manifest.existing, manifest.deleted}) encoder.Long(tally.files);
  for (const Tally& tally : {manifest.added, manifest.existing, manifest.deleted}) encoder.Long(tally.rows);
  encoder.Presence(manifest.partitions.has_value());
  if (manifest.partitions) WriteSummaries(*manifest.partitions, encoder);
  encoder.OptionalBytes(manifest.key_metadata);
}

}  // namespace

std::vector<ManifestFile> ReadManifestList(const avro::File& file) {
  RequireFields(*file.schema, {kManifestPath, kManifestLength, kSpecId});
  // Without these, deletes would apply to the wrong files.
  if (std::ranges::count(file.schema->fields, kMinSequenceNumber, IdOf) > 0)
    RequireFields(*file.schema, {kContent, kSequenceNumber});
  std::vector<ManifestFile> manifests;
  file.ForEachRecord(
      [&](avro::Decoder& decoder) { manifests.push_back(ReadManifestFile(decoder, *file.schema)); });
  std::ranges::reverse(manifests);
  std::ranges::stable_sort(manifests, {}, &ManifestFile::min_sequence_number);
  return manifests;
}

std::string WriteManifestList(const std::vector<ManifestFile>& manifests, const SnapshotInfo& snapshot,
                              const TableMetadata& metadata, IdSource& ids) {
  avro::Encoder records;
  for (std::size_t i = manifests.size(); i > 0; --i) {
    WriteManifestFile(manifests[i - 1], records);
    if (snapshot.first_row_id) records.OptionalLong(manifests[i - 1].first_row_id);
  }
  avro::Metadata header = {
      {"format-version", std::to_string(metadata.format_version)},
      {"snapshot-id", std::to_string(snapshot.id)},
      {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
      {"sequence-number", std::to_string(snapshot.sequence_number)}};
  if (snapshot.first_row_id) header["first-row-id"] = std::to_string(*snapshot.first_row_id);
  return avro::WriteFile(SchemaJson(snapshot.first_row_id.has_value()), header, manifests.size(), records,
                         ids, ManifestCodec(metadata.properties));
}

}  // namespace lochan::iceberg
