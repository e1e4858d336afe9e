#include "formats/iceberg/file_records.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/utf8.h"
#include "formats/iceberg/avro_fields.h"
#include "formats/iceberg/bounds.h"
#include "formats/iceberg/iceberg_table.h"
#include "table/listing_parts.h"

namespace lochan::iceberg {
namespace {

using FileVisitor = std::function<void(FileRecord)>;

// The fields of all specs, by id, each under its latest name. Without those whose column was dropped.
std::map<std::int32_t, Field> PartitionFields(const TableMetadata& metadata, const Schema& schema) {
  std::vector<const SpecInfo*> specs;
  specs.reserve(metadata.specs.size());
  for (const SpecInfo& spec : metadata.specs) specs.push_back(&spec);
  std::ranges::sort(specs, {}, &SpecInfo::id);
  std::map<std::int32_t, Field> fields;
  for (const SpecInfo* spec : specs) {
    for (std::size_t i = 0; i < spec->fields.size(); ++i) {
      const PartitionField& field = spec->fields[i];
      const Field* source = schema.FindField(field.source);
      if (source == nullptr || field.transform.kind == TransformKind::kUnknown) continue;
      const auto [known, is_new] = fields.try_emplace(spec->field_ids[i]);
      known->second.name = field.name;
      // Version 1 drops a field by making it void, and older files still have values of its first type.
      if (is_new || field.transform.kind != TransformKind::kVoid)
        known->second.type = field.transform.ResultType(source->type);
    }
  }
  return fields;
}

Cell ReadNumber(avro::Decoder& decoder, const avro::Type& type) { return CellOf(decoder.OptionalLong(type)); }

Cell ReadBinary(avro::Decoder& decoder, const avro::Type& type) {
  const std::optional<std::string_view> bytes = decoder.OptionalBytes(type);
  return bytes ? Cell{std::string(*bytes)} : Cell{};
}

Cell ReadText(avro::Decoder& decoder, const avro::Type& type) {
  Cell text = ReadBinary(decoder, type);
  if (!IsNull(text.value) && !IsUtf8(std::get<std::string>(text.value))) throw Damaged("text is not UTF-8");
  return text;
}

using ReadCell = Cell (*)(avro::Decoder&, const avro::Type&);

template <ReadCell kReadItem>
Cell ReadList(avro::Decoder& decoder, const avro::Type& type) {
  Row items;
  const bool is_there =
      decoder.OptionalArray(type, [&](const avro::Type& item) { items.push_back(kReadItem(decoder, item)); });
  return is_there ? Cell{.items = std::move(items)} : Cell{};
}

template <ReadCell kReadValue>
Cell ReadMapEntry(avro::Decoder& decoder, const avro::Type& item) {
  const avro::Type& pair = decoder.Branch(item);
  if (pair.fields.size() != 2) throw Damaged("a column's statistic is not a key and a value");
  const std::int64_t id = ReadLong(decoder, pair.fields.front());
  return MapEntry(id, kReadValue(decoder, *pair.fields.back().type).value);
}

// A field of `data_file` that is shown as it is stored.
struct StoredField {
  Cell FileRecord::* cell;
  ReadCell read;
  bool is_metric = false;
};

const StoredField* FindStoredField(std::int32_t id) {
  using namespace file_field;  // NOLINT(google-build-using-namespace)
  constexpr ReadCell kCounts = ReadList<ReadMapEntry<ReadNumber>>;
  constexpr ReadCell kBounds = ReadList<ReadMapEntry<ReadBinary>>;
  static const std::map<std::int32_t, StoredField> kFields = {
      {kColumnSizes, {&FileRecord::column_sizes, kCounts, true}},
      {kValueCounts, {&FileRecord::value_counts, kCounts, true}},
      {kNullCounts, {&FileRecord::null_value_counts, kCounts, true}},
      {kNanCounts, {&FileRecord::nan_value_counts, kCounts, true}},
      {kLowerBounds, {&FileRecord::lower_bounds, kBounds, true}},
      {kUpperBounds, {&FileRecord::upper_bounds, kBounds, true}},
      {kKeyMetadata, {&FileRecord::key_metadata, ReadBinary}},
      {kSplitOffsets, {&FileRecord::split_offsets, ReadList<ReadNumber>}},
      {kEqualityIds, {&FileRecord::equality_ids, ReadList<ReadNumber>}},
      {kSortOrderId, {&FileRecord::sort_order_id, ReadNumber}},
      {kReferencedDataFile, {&FileRecord::referenced_data_file, ReadText}},
      {kContentOffset, {&FileRecord::content_offset, ReadNumber}},
      {kContentSize, {&FileRecord::content_size_in_bytes, ReadNumber}}};
  const auto found = kFields.find(id);
  return found == kFields.end() ? nullptr : &found->second;
}

void ReadStoredFields(std::string_view encoded, const avro::Type& type, Metrics metrics, FileRecord& record) {
  avro::Decoder decoder(encoded);
  for (const avro::Field& field : type.fields) {
    const StoredField* stored = FindStoredField(IdOf(field));
    if (stored != nullptr && (!stored->is_metric || metrics == Metrics::kRead)) {
      record.*stored->cell = stored->read(decoder, *field.type);
    } else {
      decoder.Skip(*field.type);
    }
  }
}

class RecordReader {
 public:
  RecordReader(const std::shared_ptr<const Snapshot>& snapshot, EntryChoice choice)
      : owner_(snapshot),
        snapshot_(AsIceberg(*snapshot)),
        metadata_(*snapshot_.Metadata()),
        choice_(choice),
        schema_(CurrentSchema(metadata_)),
        partition_fields_(PartitionFields(metadata_, schema_)) {
    for (const auto& info : metadata_.snapshots) commit_times_[info->id] = info->timestamp_ms;
    AddTypes(schema_.columns);
  }

  FileList Describe() const {
    FileList files{.schema = schema_, .may_have_vectors = metadata_.format_version >= 3};
    for (const auto& [id, field] : partition_fields_) files.partition_fields.push_back(field);
    return files;
  }

  void Visit(Metrics metrics, const FileVisitor& visit) const {
    std::unordered_set<std::string> seen;
    const auto visit_snapshot = [&](const SnapshotInfo* info) {
      const ManifestSet manifests(snapshot_.Files(), metadata_, info, schema_);
      for (const ManifestFile& manifest : manifests.All()) {
        if (!(manifest.holds_deletes ? choice_.deletes : choice_.data)) continue;
        if (!choice_.every_snapshot || seen.insert(manifest.path).second)
          VisitManifest(manifest, manifests.PartitionsOf(manifest), metrics, visit);
      }
    };
    if (!choice_.every_snapshot) return visit_snapshot(snapshot_.Info());
    for (const auto& info : metadata_.snapshots) visit_snapshot(info.get());
  }

  std::string Shown(const std::string& path) const { return ShownPath(path, snapshot_.Files().Locate(path)); }

 private:
  void AddTypes(const std::vector<Field>& fields) {
    for (const Field& field : fields) {
      field.type.IsNested() ? AddTypes(field.type.children) : void(types_[field.id] = field.type);
    }
  }

  void VisitManifest(const ManifestFile& manifest, const PartitionCodec& partitions, Metrics metrics,
                     const FileVisitor& visit) const {
    const std::string location = snapshot_.Files().Locate(manifest.path);
    const std::shared_ptr<const avro::File> file = snapshot_.Files().ReadAvro(location);
    InFile(location, [&] {
      ReadManifest(*file, manifest, partitions, {}, [&](const ManifestEntry& entry) {
        if (entry.status == EntryStatus::kDeleted && !choice_.removed) return;
        FileRecord record = RecordOf(entry);
        ReadStoredFields(entry.encoded_file, DataFileType(*file->schema), metrics, record);
        Tidy(record);
        visit(std::move(record));
      });
    });
  }

  FileRecord RecordOf(const ManifestEntry& entry) const {
    const DataFile& file = entry.file;
    if (!IsUtf8(file.key)) throw Damaged("a file's path is not UTF-8");
    FileRecord record{.content = static_cast<FileContent>(entry.content),
                      .is_vector = entry.vector.has_value(),
                      .file = file,
                      .first_row_id = CellOf(file.first_row_id),
                      .status = static_cast<std::int64_t>(entry.status),
                      .snapshot_id = entry.snapshot_id,
                      .sequence_number = entry.sequence_number,
                      .file_sequence_number = entry.file_sequence_number};
    record.file.location = snapshot_.Files().Locate(file.key);
    if (const auto time = commit_times_.find(entry.snapshot_id); time != commit_times_.end())
      record.committed_ms = time->second;
    const std::vector<std::int32_t>& ids = metadata_.SpecWithId(file.spec_id).field_ids;
    for (const auto& [id, field] : partition_fields_) {
      const auto own = std::ranges::find(ids, id);
      record.partition.push_back(own == ids.end() ? std::nullopt
                                                  : std::optional(file.partition[own - ids.begin()]));
    }
    return record;
  }

  void Tidy(FileRecord& record) const {
    if (auto* path = std::get_if<std::string>(&record.referenced_data_file.value)) *path = Shown(*path);
    std::map<FieldId, ColumnStats> by_field;
    AddCounts(record.column_sizes, &ColumnStats::size_bytes, by_field);
    AddCounts(record.value_counts, &ColumnStats::value_count, by_field);
    AddCounts(record.null_value_counts, &ColumnStats::null_count, by_field);
    AddCounts(record.nan_value_counts, &ColumnStats::nan_count, by_field);
    AddBounds(record.lower_bounds, &ColumnStats::lower, by_field);
    AddBounds(record.upper_bounds, &ColumnStats::upper, by_field);
    for (auto& [id, stats] : by_field) record.file.stats.emplace_back(std::move(stats)).field = id;
  }

  template <typename Stored, typename Visit>
  static void ForEachEntry(const Cell& map, const Visit& visit) {
    if (!map.items) return;
    for (const Cell& entry : *map.items) {
      if (const auto* value = std::get_if<Stored>(&entry.items->back().value))
        visit(static_cast<FieldId>(std::get<std::int64_t>(entry.items->front().value)), *value);
    }
  }

  static void AddCounts(const Cell& map, std::optional<std::int64_t> ColumnStats::* count,
                        std::map<FieldId, ColumnStats>& by_field) {
    ForEachEntry<std::int64_t>(map, [&](FieldId id, std::int64_t value) { by_field[id].*count = value; });
  }

  void AddBounds(const Cell& map, std::optional<Value> ColumnStats::* bound,
                 std::map<FieldId, ColumnStats>& by_field) const {
    ForEachEntry<std::string>(map, [&](FieldId id, const std::string& bytes) {
      if (const auto type = types_.find(id); type != types_.end())
        by_field[id].*bound = DecodeBound(bytes, type->second);
    });
  }

  std::shared_ptr<const Snapshot> owner_;
  const IcebergSnapshot& snapshot_;
  const TableMetadata& metadata_;
  EntryChoice choice_;
  Schema schema_;
  std::map<std::int32_t, Field> partition_fields_;
  std::unordered_map<FieldId, Type> types_;
  std::unordered_map<std::int64_t, std::int64_t> commit_times_;
};

}  // namespace

FileList ListFiles(const std::shared_ptr<const Snapshot>& snapshot, EntryChoice choice) {
  const auto reader = std::make_shared<const RecordReader>(snapshot, choice);
  FileList files = reader->Describe();
  files.visit = [reader](Metrics metrics, const FileVisitor& visit) { reader->Visit(metrics, visit); };
  files.show_path = [reader](const std::string& path) { return reader->Shown(path); };
  return files;
}

Schema CurrentSchema(const TableMetadata& metadata) {
  return {.columns = metadata.SchemaWithId(metadata.current_schema_id).columns};
}

}  // namespace lochan::iceberg
