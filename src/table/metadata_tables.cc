#include "table/metadata_tables.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/utf8.h"
#include "table/listing_parts.h"

namespace lochan {
namespace {

using enum TypeKind;

// The column `readable_metrics`: the statistics of each primitive field, under its name and in its type.
class ReadableMetrics {
 public:
  explicit ReadableMetrics(const Schema& schema) {
    AddLeaves(schema.columns, "");
    std::ranges::stable_sort(leaves_, {}, &Field::name);
    for (std::size_t i = 0; i < leaves_.size(); ++i) places_[leaves_[i].id] = i;
  }

  Field Declaration() const {
    std::vector<Field> fields;
    fields.reserve(leaves_.size());
    for (const Field& leaf : leaves_) {
      fields.push_back(StructColumn(leaf.name, {Column("column_size", kLong),
                                                Column("value_count", kLong),
                                                Column("null_value_count", kLong),
                                                Column("nan_value_count", kLong),
                                                {.name = "lower_bound", .type = leaf.type},
                                                {.name = "upper_bound", .type = leaf.type}}));
    }
    // A struct needs a field.
    return fields.empty() ? Column(kName, kString) : StructColumn(kName, std::move(fields));
  }

  Cell Of(const DataFile& file) const {
    if (leaves_.empty()) return {};
    Row columns(leaves_.size(), {.items = Row(kMetricCount)});
    for (const ColumnStats& stats : file.stats) {
      const auto place = places_.find(stats.field);
      if (place == places_.end()) continue;
      const Type& type = leaves_[place->second].type;
      columns[place->second].items =
          Row{CellOf(stats.size_bytes), CellOf(stats.value_count), CellOf(stats.null_count),
              CellOf(stats.nan_count),  Bound(stats.lower, type),  Bound(stats.upper, type)};
    }
    return {.items = std::move(columns)};
  }

 private:
  static constexpr const char* kName = "readable_metrics";
  static constexpr std::size_t kMetricCount = 6;

  // A bound that was cut or widened may be no value of its type.
  static Cell Bound(const std::optional<Value>& bound, const Type& type) {
    if (!bound || !IsOfType(*bound, type)) return {};
    if (type.kind == kString && !IsUtf8(std::get<std::string>(*bound))) return {};
    if (type.kind == kDecimal && !FromText(ToText(*bound, type), type)) return {};
    return {*bound};
  }

  void AddLeaves(const std::vector<Field>& fields, const std::string& prefix) {
    for (const Field& field : fields) {
      const TypeKind kind = field.type.kind;
      if (field.type.IsNested()) {
        AddLeaves(field.type.children, prefix + field.name + ".");
      } else if (kind != kVariant) {
        // The bounds of shapes are the corners of a box, not shapes.
        const bool is_opaque = kind == kGeometry || kind == kGeography || kind == kUnknown;
        leaves_.push_back(
            {.id = field.id, .name = prefix + field.name, .type = is_opaque ? Type{kBinary} : field.type});
      }
    }
  }

  std::vector<Field> leaves_;
  std::unordered_map<FieldId, std::size_t> places_;
};

std::vector<Field> FileColumns(const FileList& files) {
  std::vector<Field> columns = {Column("content", kInt), Column("file_path", kString),
                                Column("file_format", kString), Column("spec_id", kInt)};
  if (!files.partition_fields.empty()) columns.push_back(StructColumn("partition", files.partition_fields));
  columns.insert(
      columns.end(),
      {Column("record_count", kLong), Column("file_size_in_bytes", kLong),
       MapColumn("column_sizes", kInt, kLong), MapColumn("value_counts", kInt, kLong),
       MapColumn("null_value_counts", kInt, kLong), MapColumn("nan_value_counts", kInt, kLong),
       MapColumn("lower_bounds", kInt, files.stored_bound),
       MapColumn("upper_bounds", kInt, files.stored_bound), Column("key_metadata", kBinary),
       ListColumn("split_offsets", kLong), ListColumn("equality_ids", kInt), Column("sort_order_id", kInt),
       Column("first_row_id", kLong), Column("referenced_data_file", kString),
       Column("content_offset", kLong), Column("content_size_in_bytes", kLong)});
  return columns;
}

std::string FormatName(const FileRecord& record) {
  if (record.is_vector) return "PUFFIN";
  const FileFormat format = record.file.format;
  return format == FileFormat::kParquet ? "PARQUET" : format == FileFormat::kOrc ? "ORC" : "AVRO";
}

Row FileCells(FileRecord record) {
  const DataFile& file = record.file;
  Row row = {{static_cast<std::int64_t>(record.content)},
             {ShownPath(file.key, file.location)},
             {FormatName(record)},
             {std::int64_t{file.spec_id}}};
  if (!record.partition.empty()) row.push_back(PartitionCell(record.partition));
  row.insert(row.end(), {CellOf(file.record_count), {file.size_bytes}});
  for (Cell* cell :
       {&record.column_sizes, &record.value_counts, &record.null_value_counts, &record.nan_value_counts,
        &record.lower_bounds, &record.upper_bounds, &record.key_metadata, &record.split_offsets,
        &record.equality_ids, &record.sort_order_id, &record.first_row_id, &record.referenced_data_file,
        &record.content_offset, &record.content_size_in_bytes}) {
    row.push_back(std::move(*cell));
  }
  return row;
}

// A row for each file: `columns`, which `cells` fills, and then `readable_metrics`.
ListedRelation WithReadableMetrics(FileList files, std::vector<Field> columns, Row (*cells)(FileRecord)) {
  const ReadableMetrics readable(files.schema);
  std::vector<std::size_t> with_metrics = {columns.size()};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type.kind == kMap || columns[i].name == "data_file") with_metrics.push_back(i);
  }
  columns.push_back(readable.Declaration());
  return {std::move(columns), [=, files = std::move(files)](const RowVisitor& visit) {
            const bool is_wanted = std::ranges::any_of(with_metrics, [&](auto i) { return visit.wanted[i]; });
            files.visit(is_wanted ? Metrics::kRead : Metrics::kSkip, [&](FileRecord record) {
              Cell metrics = visit.wanted.back() ? readable.Of(record.file) : Cell{};
              Row row = cells(std::move(record));
              row.push_back(std::move(metrics));
              visit(row);
            });
          }};
}

struct Count {
  std::optional<std::int64_t> records = 0;
  std::int64_t files = 0;
};

struct PartitionTotals {
  std::int64_t spec_id = 0;
  Count data = {};
  Count position_deletes = {};
  Count equality_deletes = {};
  std::int64_t data_bytes = 0;
  std::optional<std::int64_t> updated_ms = {};
  std::optional<std::int64_t> updated_by = {};

  void Add(const FileRecord& record) {
    Count& count = record.content == FileContent::kData              ? data
                   : record.content == FileContent::kPositionDeletes ? position_deletes
                                                                     : equality_deletes;
    ++count.files;
    // A sum too great to hold is as unknown as one with a part missing.
    if (!count.records || !record.file.record_count ||
        __builtin_add_overflow(*count.records, *record.file.record_count, &*count.records)) {
      count.records.reset();
    }
    if (record.content == FileContent::kData) data_bytes += record.file.size_bytes;
    if (record.committed_ms > updated_ms) {
      spec_id = record.file.spec_id;
      updated_ms = record.committed_ms;
      updated_by = record.snapshot_id;
    }
  }
};

struct PartitionOrder {
  static bool Less(const std::optional<Value>& a, const std::optional<Value>& b) {
    if (!a || !b) return !a && b;
    return a->index() != b->index() || IsNull(*a) ? a->index() < b->index() : Compare(*a, *b) < 0;
  }
  bool operator()(const auto& a, const auto& b) const {
    return std::ranges::lexicographical_compare(a, b, Less);
  }
};

void ListPartitions(const FileList& files, const RowVisitor& visit) {
  std::map<std::vector<std::optional<Value>>, PartitionTotals, PartitionOrder> partitions;
  files.visit(Metrics::kSkip, [&](const FileRecord& record) {
    partitions.try_emplace(record.partition, PartitionTotals{.spec_id = record.file.spec_id})
        .first->second.Add(record);
  });
  for (const auto& [partition, totals] : partitions) {
    Row row;
    if (!partition.empty()) row = {PartitionCell(partition), {totals.spec_id}};
    row.insert(row.end(), {CellOf(totals.data.records),
                           {totals.data.files},
                           {totals.data_bytes},
                           CellOf(totals.position_deletes.records),
                           {totals.position_deletes.files},
                           CellOf(totals.equality_deletes.records),
                           {totals.equality_deletes.files},
                           totals.updated_ms ? InstantCell(*totals.updated_ms) : Cell{},
                           CellOf(totals.updated_by)});
    visit(row);
  }
}

}  // namespace

ListedRelation FilesTable(FileList files) {
  std::vector<Field> columns = FileColumns(files);
  return WithReadableMetrics(std::move(files), std::move(columns), FileCells);
}

ListedRelation EntriesTable(FileList files) {
  std::vector<Field> columns = {Column("status", kInt), Column("snapshot_id", kLong),
                                Column("sequence_number", kLong), Column("file_sequence_number", kLong),
                                StructColumn("data_file", FileColumns(files))};
  return WithReadableMetrics(std::move(files), std::move(columns), [](FileRecord record) {
    Row row = {{record.status},
               CellOf(record.snapshot_id),
               CellOf(record.sequence_number),
               CellOf(record.file_sequence_number)};
    row.push_back({.items = FileCells(std::move(record))});
    return row;
  });
}

ListedRelation PartitionsTable(FileList files) {
  std::vector<Field> columns;
  if (!files.partition_fields.empty())
    columns = {StructColumn("partition", files.partition_fields), Column("spec_id", kInt)};
  columns.insert(columns.end(),
                 {Column("record_count", kLong), Column("file_count", kInt),
                  Column("total_data_file_size_in_bytes", kLong),
                  Column("position_delete_record_count", kLong), Column("position_delete_file_count", kInt),
                  Column("equality_delete_record_count", kLong), Column("equality_delete_file_count", kInt),
                  Column("last_updated_at", kTimestampTz), Column("last_updated_snapshot_id", kLong)});
  return {std::move(columns),
          [files = std::move(files)](const RowVisitor& visit) { ListPartitions(files, visit); }};
}

Cell PartitionCell(const std::vector<std::optional<Value>>& partition) {
  Row values;
  values.reserve(partition.size());
  for (const std::optional<Value>& value : partition) values.push_back(CellOf(value));
  return {.items = std::move(values)};
}

std::string ShownPath(const std::string& stored, const std::string& location) {
  return stored == "file:" + location || stored == "file://" + location ? stored : location;
}

}  // namespace lochan
