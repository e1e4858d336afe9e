#include "formats/iceberg/manifest_writer.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "formats/iceberg/avro_fields.h"
#include "formats/iceberg/dropped_columns.h"
#include "formats/iceberg/file_encoder.h"
#include "formats/iceberg/metadata_codecs.h"
#include "formats/iceberg/schema_json.h"

namespace lochan::iceberg {
namespace {

// Writes what is common to all entries, and keeps the tallies. The caller follows each with its `data_file`.
class ManifestBuilder {
 public:
  ManifestBuilder(const TableMetadata& metadata, const SnapshotInfo& snapshot, std::int32_t spec_id,
                  bool holds_deletes)
      : metadata_(metadata),
        description_{.spec_id = spec_id,
                     .holds_deletes = holds_deletes,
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
    header["format-version"] = std::to_string(metadata_.format_version);
    header["content"] = description_.holds_deletes ? "deletes" : "data";
    header.erase("iceberg.schema");  // Of a copy, it would describe the old Avro schema.
    header["partition-spec-id"] = std::to_string(description_.spec_id);
    std::string bytes = avro::WriteFile(EntrySchemaJson(file_fields), header, count_, records_, ids,
                                        ManifestCodec(metadata_.properties));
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

  const TableMetadata& metadata_;
  ManifestFile description_;
  avro::Encoder records_;
  std::size_t count_ = 0;
};

// A reader that goes by a manifest's header must find the sources of its spec there.
const SchemaInfo& HeaderSchema(const SpecInfo& spec, const TableMetadata& metadata) {
  const auto has_sources = [&](const SchemaInfo& info) {
    const Schema schema{.columns = info.columns};
    return std::ranges::all_of(spec.fields,
                               [&](const PartitionField& field) { return schema.FindField(field.source); });
  };
  const SchemaInfo& current = metadata.SchemaWithId(metadata.current_schema_id);
  if (has_sources(current)) return current;
  const auto older = std::ranges::find_if(std::views::reverse(metadata.schemas), has_sources);
  return older == metadata.schemas.rend() ? current : *older;
}

}  // namespace

NewManifest ManifestWriter::Add(std::span<const ManifestEntry> entries) const {
  const SpecInfo& spec = metadata_.SpecWithId(entries.front().file.spec_id);
  const Schema current{.columns = metadata_.SchemaWithId(metadata_.current_schema_id).columns};
  const PartitionCodec partitions(spec, SourcesOf(spec, current, metadata_));
  if (const PartitionField* field = partitions.UntypedField()) {
    throw Unsupported(
        fmt::format("adding files to partitions by '{}', whose transform or column is unknown", field->name),
        "use copy-on-write for this table");
  }
  const FileEncoder encoder(metadata_, partitions);
  ManifestBuilder builder(metadata_, snapshot_, spec.id, entries.front().content != Content::kData);
  std::vector<DataFile> tuples;
  for (const ManifestEntry& entry : entries) {
    encoder.Write(entry, builder.StartAdded(entry.file));
    tuples.push_back({.partition = entry.file.partition});
  }
  const SchemaInfo& schema = HeaderSchema(spec, metadata_);
  return builder.Finish(encoder.Fields(),
                        {{"schema", schema.json},
                         {"schema-id", std::to_string(schema.id)},
                         {"partition-spec", SpecFieldsJson(spec)}},
                        partitions.Summarize(tuples), ids_);
}

NewManifest ManifestWriter::Filter(const ManifestFile& manifest, const ManifestSet::Contents& contents,
                                   const PartitionCodec& partitions,
                                   const std::function<bool(const ManifestEntry&)>& goes) const {
  const FileCopier copier(*contents.file, metadata_);
  ManifestBuilder builder(metadata_, snapshot_, manifest.spec_id, manifest.holds_deletes);
  std::vector<DataFile> tuples;
  for (const ManifestEntry& entry : contents.entries) {
    copier.Write(entry, goes(entry) ? builder.StartDeleted(entry) : builder.StartExisting(entry));
    tuples.push_back({.partition = entry.file.partition});
  }
  // The old summaries still hold, but may have the value of an entry that is no longer there to be found by
  // it.
  const auto summaries = partitions.Summarize(tuples);
  return builder.Finish(copier.Fields(), contents.file->metadata, summaries ? summaries : manifest.partitions,
                        ids_);
}

NewManifest ManifestWriter::Merge(const ManifestFile& first, std::span<const ManifestSet::Contents> all,
                                  const PartitionCodec& partitions) const {
  ManifestBuilder builder(metadata_, snapshot_, first.spec_id, first.holds_deletes);
  std::vector<DataFile> tuples;
  for (const ManifestSet::Contents& contents : all) {
    const FileCopier copier(*contents.file, metadata_);
    for (const ManifestEntry& entry : contents.entries) {
      copier.Write(entry, builder.StartExisting(entry));
      tuples.push_back({.partition = entry.file.partition});
    }
  }
  const avro::File& newest = *all.back().file;
  return builder.Finish(FileCopier(newest, metadata_).Fields(), newest.metadata, partitions.Summarize(tuples),
                        ids_);
}

}  // namespace lochan::iceberg
