#include "formats/iceberg/manifest_reader.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/iceberg/avro_fields.h"
#include "formats/iceberg/bounds.h"
#include "table/position_deletes.h"

namespace lochan::iceberg {
namespace {

template <typename Enum>
Enum ReadEnum(avro::Decoder& decoder, const avro::Field& field, Enum last) {
  const std::int64_t value = decoder.OptionalLong(*field.type).value_or(0);
  if (value < 0 || value > static_cast<std::int64_t>(last)) {
    throw Damaged(fmt::format("'{}' cannot be {}", field.name, value));
  }
  return static_cast<Enum>(value);
}

std::int64_t ReadCount(avro::Decoder& decoder, const avro::Field& field) {
  const std::int64_t count = ReadLong(decoder, field);
  if (count < 0) throw Damaged(fmt::format("'{}' cannot be {}", field.name, count));
  return count;
}

FileFormat ParseFileFormat(std::string_view name) {
  if (EqualsIgnoreCase(name, "parquet")) return FileFormat::kParquet;
  if (EqualsIgnoreCase(name, "orc")) return FileFormat::kOrc;
  if (EqualsIgnoreCase(name, "avro")) return FileFormat::kAvro;
  throw Unsupported(fmt::format("files in the format '{}'", name));
}

std::vector<FieldId> ReadIds(avro::Decoder& decoder, const avro::Field& field) {
  std::vector<FieldId> ids;
  decoder.OptionalArray(*field.type, [&](const avro::Type& item) {
    ids.push_back(static_cast<FieldId>(Required(decoder.OptionalLong(item), field)));
  });
  return ids;
}

bool SaysNothing(const ColumnStats& stats) {
  return !stats.lower && !stats.upper && !stats.value_count && !stats.null_count && !stats.nan_count;
}

class EntryReader {
 public:
  EntryReader(const ManifestFile& manifest, const PartitionCodec& partitions, StatsColumns columns)
      : manifest_(manifest),
        partitions_(partitions),
        columns_(std::move(columns)),
        next_row_id_(manifest.first_row_id) {
    if (manifest.holds_deletes) columns_.push_back(&path_column_);
    for (const Field* column : columns_) ids_.push_back(column->id);
  }

  ManifestEntry Read(avro::Decoder& decoder, const avro::Type& type) {
    ManifestEntry entry;
    std::optional<std::int64_t> snapshot_id;
    std::optional<std::int64_t> sequence_number;
    for (const avro::Field& field : type.fields) {
      switch (IdOf(field)) {
        case entry_field::kStatus: entry.status = ReadEnum(decoder, field, EntryStatus::kDeleted); break;
        case entry_field::kSnapshotId: snapshot_id = decoder.OptionalLong(*field.type); break;
        case entry_field::kSequenceNumber: sequence_number = decoder.OptionalLong(*field.type); break;
        case entry_field::kFileSequenceNumber:
          entry.file_sequence_number = decoder.OptionalLong(*field.type);
          break;
        case entry_field::kDataFile: ReadFile(decoder, decoder.Branch(*field.type), entry); break;
        default: decoder.Skip(*field.type);
      }
    }
    entry.snapshot_id = snapshot_id.value_or(manifest_.added_snapshot_id);
    entry.sequence_number = sequence_number.value_or(manifest_.sequence_number);
    // Only added entries inherit sequence numbers, bar those of version 1, where all are zero.
    if (entry.status == EntryStatus::kAdded || manifest_.sequence_number == 0) {
      entry.file_sequence_number = entry.file_sequence_number.value_or(manifest_.sequence_number);
    } else if (entry.status == EntryStatus::kExisting && !sequence_number) {
      throw Damaged("an existing entry has no sequence number");
    }
    entry.file.sequence_number = entry.sequence_number;
    InheritRowIds(entry);
    return entry;
  }

  std::vector<ColumnStats> ReadStats(const ManifestEntry& entry, const avro::Type& file_type) const {
    avro::Decoder decoder(entry.encoded_file);
    ManifestEntry again;
    ReadFile(decoder, file_type, again);
    return std::move(again.file.stats);
  }

 private:
  void InheritRowIds(ManifestEntry& entry) {
    if (!next_row_id_ || entry.file.first_row_id || entry.status == EntryStatus::kDeleted) return;
    entry.file.first_row_id = next_row_id_;
    if (__builtin_add_overflow(*next_row_id_, entry.file.record_count.value(), &*next_row_id_))
      throw Damaged("row ids pass the range of 64 bits");
  }

  void ReadFile(avro::Decoder& decoder, const avro::Type& type, ManifestEntry& entry) const {
    if (type.kind != avro::Kind::kRecord) throw Damaged("an entry has no file");
    const std::string_view start = decoder.Rest();
    DataFile& file = entry.file;
    bool is_vector = false;
    std::optional<std::int64_t> offset;
    std::optional<std::int64_t> length;
    file.spec = partitions_.Spec();
    file.spec_id = manifest_.spec_id;
    file.stats.reserve(columns_.size());
    for (const Field* column : columns_) file.stats.push_back({.field = column->id});
    for (const avro::Field& field : type.fields) {
      switch (IdOf(field)) {
        case file_field::kContent: entry.content = ReadEnum(decoder, field, Content::kEqualityDeletes); break;
        case file_field::kPath: file.key = ReadBytes(decoder, field); break;
        case file_field::kFormat: {
          const std::string_view format = ReadBytes(decoder, field);
          is_vector = manifest_.holds_deletes && EqualsIgnoreCase(format, "puffin");
          if (!is_vector) file.format = ParseFileFormat(format);
          break;
        }
        case file_field::kPartition:
          file.partition = partitions_.Read(decoder, decoder.Branch(*field.type));
          break;
        case file_field::kRecordCount: file.record_count = ReadCount(decoder, field); break;
        case file_field::kSize: file.size_bytes = ReadCount(decoder, field); break;
        case file_field::kValueCounts: ReadCounts(decoder, field, file, &ColumnStats::value_count); break;
        case file_field::kNullCounts: ReadCounts(decoder, field, file, &ColumnStats::null_count); break;
        case file_field::kNanCounts: ReadCounts(decoder, field, file, &ColumnStats::nan_count); break;
        case file_field::kLowerBounds: ReadBounds(decoder, field, file, &ColumnStats::lower); break;
        case file_field::kUpperBounds: ReadBounds(decoder, field, file, &ColumnStats::upper); break;
        case file_field::kEqualityIds: entry.equality_ids = ReadIds(decoder, field); break;
        case file_field::kFirstRowId: file.first_row_id = decoder.OptionalLong(*field.type); break;
        case file_field::kContentOffset: offset = decoder.OptionalLong(*field.type); break;
        case file_field::kContentSize: length = decoder.OptionalLong(*field.type); break;
        case file_field::kReferencedDataFile:
          entry.referenced_data_file = decoder.OptionalBytes(*field.type);
          break;
        default: decoder.Skip(*field.type);
      }
    }
    entry.encoded_file = start.substr(0, start.size() - decoder.Rest().size());
    if (!manifest_.holds_deletes && entry.content != Content::kData)
      throw Damaged("a data manifest lists deletes");
    if (is_vector) {
      if (offset < 0 || length < 0 || !entry.referenced_data_file ||
          entry.content != Content::kPositionDeletes)
        throw Damaged("a deletion vector's entry does not say where it lies, or for which file");
      entry.vector = {*offset, *length};
    }
    if (manifest_.holds_deletes) FinishDeletes(entry);
    Tidy(file.stats);
  }

  static void FinishDeletes(ManifestEntry& entry) {
    if (entry.content == Content::kData) throw Damaged("a delete manifest lists data");
    if (entry.content == Content::kEqualityDeletes) {
      if (entry.equality_ids.empty()) throw Damaged("an equality delete file has no columns to compare");
      entry.referenced_data_file.reset();
      return;
    }
    const ColumnStats& paths = entry.file.stats.back();
    if (!entry.referenced_data_file && paths.lower && paths.lower == paths.upper)
      entry.referenced_data_file = std::get<std::string>(*paths.lower);
  }

  void Tidy(std::vector<ColumnStats>& all_stats) const {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      // Early writers let NaN into one bound, which spoils the other.
      ColumnStats& stats = all_stats[i];
      if (!columns_[i]->type.IsFloatingPoint() || (stats.lower && stats.upper)) continue;
      stats.lower.reset();
      stats.upper.reset();
    }
    std::erase_if(all_stats, SaysNothing);
  }

  // A map by column id is an array of (key, value) records. Calls `read_value(index, type)` for wanted
  // columns. Most of a manifest is such maps, so the usual types take no call.
  template <typename ReadValue>
  void ReadMap(avro::Decoder& decoder, const avro::Field& field, const ReadValue& read_value) const {
    decoder.OptionalArray(*field.type, [&](const avro::Type& item) {
      const avro::Type& pair = item.kind == avro::Kind::kRecord ? item : decoder.Branch(item);
      if (pair.fields.size() != 2) throw Damaged(fmt::format("'{}' is not a map", field.name));
      const avro::Field& key = pair.fields.front();
      const avro::Type& value = *pair.fields.back().type;
      const auto id =
          static_cast<FieldId>(key.type->kind == avro::Kind::kInt ? decoder.Long() : ReadLong(decoder, key));
      const auto wanted = std::ranges::lower_bound(ids_, id);
      if (wanted != ids_.end() && *wanted == id) {
        read_value(static_cast<std::size_t>(wanted - ids_.begin()), value);
      } else if (value.kind == avro::Kind::kLong) {
        decoder.Long();
      } else if (value.kind == avro::Kind::kBytes) {
        decoder.Bytes();
      } else {
        decoder.Skip(value);
      }
    });
  }

  void ReadCounts(avro::Decoder& decoder, const avro::Field& field, DataFile& file,
                  std::optional<std::int64_t> ColumnStats::* count) const {
    ReadMap(decoder, field, [&](std::size_t index, const avro::Type& type) {
      file.stats[index].*count = decoder.OptionalLong(type);
    });
  }

  void ReadBounds(avro::Decoder& decoder, const avro::Field& field, DataFile& file,
                  std::optional<Value> ColumnStats::* bound) const {
    ReadMap(decoder, field, [&](std::size_t index, const avro::Type& type) {
      if (const std::optional<std::string_view> bytes = decoder.OptionalBytes(type)) {
        file.stats[index].*bound = DecodeBound(*bytes, columns_[index]->type);
      }
    });
  }

  const ManifestFile& manifest_;
  const PartitionCodec& partitions_;
  const Field path_column_ = PositionDeleteColumns().front();
  StatsColumns columns_;
  std::vector<FieldId> ids_;  // Theirs.
  std::optional<std::int64_t> next_row_id_;
};

void CheckSchema(const avro::Type& type) {
  RequireFields(type, {entry_field::kStatus, entry_field::kDataFile});
  RequireFields(DataFileType(type), {file_field::kPath, file_field::kFormat, file_field::kPartition,
                                     file_field::kRecordCount, file_field::kSize});
}

}  // namespace

const avro::Type& DataFileType(const avro::Type& entry) {
  const avro::Type& type = *std::ranges::find(entry.fields, entry_field::kDataFile, IdOf)->type;
  // BigQuery makes every value optional.
  const auto is_record = [](const auto& branch) { return branch->kind == avro::Kind::kRecord; };
  if (type.kind != avro::Kind::kUnion || std::ranges::count_if(type.children, is_record) != 1) return type;
  return **std::ranges::find_if(type.children, is_record);
}

StatsColumns AllLeaves(const Schema& schema) {
  StatsColumns columns;
  ForEachLeaf(schema.columns, [&](const Field& leaf) { columns.push_back(&leaf); });
  std::ranges::sort(columns, {}, &Field::id);
  return columns;
}

StatsColumns OnlyAmong(const std::vector<FieldId>& ids, StatsColumns columns) {
  std::erase_if(columns, [&](const Field* leaf) { return std::ranges::count(ids, leaf->id) == 0; });
  return columns;
}

void ReadManifest(const avro::File& file, const ManifestFile& manifest, const PartitionCodec& partitions,
                  const StatsColumns& columns, const std::function<void(ManifestEntry)>& visit,
                  const Sieve* sieve) {
  // An Avro file that was cut between two blocks is still a sound one.
  const bool may_lack_entries =
      !manifest.has_tallies ||
      std::cmp_less(file.record_count, manifest.Live().files + manifest.deleted.files);
  if (may_lack_entries && std::cmp_less(file.stored_bytes, manifest.length)) {
    throw Damaged("a manifest is shorter than its manifest list says");
  }
  CheckSchema(*file.schema);
  EntryReader reader(manifest, partitions, sieve != nullptr ? sieve->columns : columns);
  const EntryReader full_reader(manifest, partitions, columns);
  const bool reads_twice = sieve != nullptr && sieve->columns != columns;
  std::int64_t deleted = 0;
  file.ForEachRecord([&](avro::Decoder& decoder) {
    ManifestEntry entry = reader.Read(decoder, *file.schema);
    if (entry.status == EntryStatus::kDeleted) ++deleted;
    if (sieve != nullptr && !sieve->passes(entry.file)) return;
    if (reads_twice) entry.file.stats = full_reader.ReadStats(entry, DataFileType(*file.schema));
    visit(std::move(entry));
  });
  // Some writers' tallies are wrong, but then so is their sum.
  if (manifest.has_tallies &&
      std::cmp_equal(file.record_count, manifest.Live().files + manifest.deleted.files) &&
      deleted != manifest.deleted.files) {
    throw Damaged("a manifest and its manifest list disagree on which files are deleted");
  }
}

}  // namespace lochan::iceberg
