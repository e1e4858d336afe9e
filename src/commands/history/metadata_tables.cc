#include "commands/history/metadata_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "commands/listing.h"

namespace lochan::commands {
namespace {

using engine::ListedRelation;
using enum TypeKind;

constexpr std::array kKinds = {"snapshots",    "files",     "partitions", "history",
                               "delete_files", "manifests", "refs"};

// The `partition` column: a struct with the fields of every spec that a live file has, or no column at all.
class PartitionColumn {
 public:
  explicit PartitionColumn(const Snapshot& snapshot) {
    const Schema& schema = snapshot.Definition().schema;
    AddFields(snapshot.Definition().partitioning, schema);
    snapshot.Scan({}, [&](const ScanTask& task) { AddFields(*task.file.spec, schema); });
  }

  void Declare(std::vector<Field>& columns) const {
    if (!fields_.empty()) columns.push_back({.name = "partition", .type = type_});
  }

  void Fill(const DataFile& file, Row& row) const {
    if (fields_.empty()) return;
    Row values;
    for (const PartitionField& field : fields_) {
      const auto own = std::ranges::find(*file.spec, field);
      values.push_back(own == file.spec->end() ? Cell{} : Cell{file.partition[own - file.spec->begin()]});
    }
    row.push_back({.items = std::move(values)});
  }

 private:
  void AddFields(const PartitionSpec& spec, const Schema& schema) {
    for (const PartitionField& field : spec) {
      const Field* source = schema.FindField(field.source);
      if (source == nullptr || std::ranges::find(fields_, field.name, &PartitionField::name) != fields_.end())
        continue;
      fields_.push_back(field);
      type_.children.push_back({.name = field.name, .type = field.transform.ResultType(source->type)});
    }
  }

  PartitionSpec fields_;
  Type type_{.kind = kStruct};
};

ListedRelation Snapshots(Table& table) {
  std::vector<Row> rows;
  for (const VersionInfo& version : table.History()) {
    rows.push_back({InstantCell(version.committed_ms),
                    {fmt::underlying(version.id)},
                    version.parent ? Cell{fmt::underlying(*version.parent)} : Cell{},
                    {version.operation},
                    CellOf(version.manifest_list),
                    MapCell(version.summary)});
  }
  return Listing({Column("committed_at", kTimestampTz), Column("snapshot_id", kLong),
                  Column("parent_id", kLong), Column("operation", kString), Column("manifest_list", kString),
                  MapColumn("summary", kString, kString)},
                 std::move(rows));
}

// A map from field id to what `read` finds in that field's statistics.
template <typename Read>
Cell ByField(const DataFile& file, Read read) {
  Row entries;
  for (const ColumnStats& stats : file.stats) {
    if (const auto value = std::invoke(read, stats))
      entries.push_back(MapEntry(std::int64_t{fmt::underlying(stats.field)}, *value));
  }
  return {.items = std::move(entries)};
}

Cell Bounds(const DataFile& file, const Schema& schema, std::optional<Value> ColumnStats::* bound) {
  return ByField(file, [&](const ColumnStats& stats) -> std::optional<std::string> {
    const Field* field = schema.FindField(stats.field);
    if (field == nullptr || !(stats.*bound)) return std::nullopt;
    return ToText(*(stats.*bound), field->type);
  });
}

std::string FormatName(FileFormat format) {
  return format == FileFormat::kParquet ? "PARQUET" : format == FileFormat::kOrc ? "ORC" : "AVRO";
}

ListedRelation Files(const std::shared_ptr<const Snapshot>& snapshot) {
  const PartitionColumn partition(*snapshot);
  std::vector<Field> columns = {Column("content", kInt), Column("file_path", kString),
                                Column("file_format", kString), Column("spec_id", kInt)};
  partition.Declare(columns);
  columns.insert(columns.end(),
                 {Column("record_count", kLong), Column("file_size_in_bytes", kLong),
                  MapColumn("value_counts", kInt, kLong), MapColumn("null_value_counts", kInt, kLong),
                  MapColumn("nan_value_counts", kInt, kLong), MapColumn("lower_bounds", kInt, kString),
                  MapColumn("upper_bounds", kInt, kString)});
  return {
      std::move(columns), [snapshot, partition](const engine::RowVisitor& visit) {
        const Schema& schema = snapshot->Definition().schema;
        snapshot->Scan({.stats = StatsWanted::kAll}, [&](const ScanTask& task) {
          const DataFile& file = task.file;
          Row row = {
              {std::int64_t{0}}, {file.location}, {FormatName(file.format)}, {std::int64_t{file.spec_id}}};
          partition.Fill(file, row);
          row.insert(row.end(), {CellOf(file.record_count),
                                 {file.size_bytes},
                                 ByField(file, &ColumnStats::value_count),
                                 ByField(file, &ColumnStats::null_count),
                                 ByField(file, &ColumnStats::nan_count),
                                 Bounds(file, schema, &ColumnStats::lower),
                                 Bounds(file, schema, &ColumnStats::upper)});
          visit(row);
        });
      }};
}

struct PartitionTotals {
  Row key;
  std::optional<std::int64_t> records = 0;
  FileTotals files = {};
};

bool SqlLess(const Value& a, const Value& b) {
  return a.index() != b.index() || IsNull(a) ? a.index() < b.index() : Compare(a, b) < 0;
}

ListedRelation Partitions(const Snapshot& snapshot) {
  const PartitionColumn partition(snapshot);
  const auto less = [](const PartitionValues& a, const PartitionValues& b) {
    return std::ranges::lexicographical_compare(a, b, SqlLess);
  };
  std::map<PartitionValues, PartitionTotals, decltype(less)> partitions;
  snapshot.Scan({}, [&](const ScanTask& task) {
    const DataFile& file = task.file;
    PartitionValues key = file.partition;
    key.emplace_back(std::int64_t{file.spec_id});
    PartitionTotals& totals = partitions[key];
    if (totals.files.files++ == 0) {
      partition.Fill(file, totals.key);
      totals.key.push_back({key.back()});
    }
    totals.files.bytes += file.size_bytes;
    totals.records = totals.records && file.record_count ? std::optional(*totals.records + *file.record_count)
                                                         : std::nullopt;
  });

  std::vector<Row> rows;
  for (auto& [key, totals] : partitions) {
    Row& row = rows.emplace_back(std::move(totals.key));
    row.insert(row.end(), {CellOf(totals.records), {totals.files.files}, {totals.files.bytes}});
  }
  std::vector<Field> columns;
  partition.Declare(columns);
  columns.insert(columns.end(), {Column("spec_id", kInt), Column("record_count", kLong),
                                 Column("file_count", kInt), Column("total_data_file_size_in_bytes", kLong)});
  return Listing(std::move(columns), std::move(rows));
}

}  // namespace

bool IsMetadataTable(const std::string& kind) { return std::ranges::find(kKinds, kind) != kKinds.end(); }

ListedRelation MetadataTable(const OpenTable& table, const std::string& kind) {
  if (kind == "snapshots") return Snapshots(*table.table);
  if (kind == "files") return Files(table.snapshot);
  if (kind == "partitions") return Partitions(*table.snapshot);
  throw Error(ErrorCode::kUnsupported, {.what = fmt::format("the metadata table {} is not supported", kind),
                                        .next = "use snapshots, files or partitions"});
}

std::string PartitionLabel(const DataFile& file, const Schema& schema) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < file.partition.size(); ++i) {
    const PartitionField& field = (*file.spec)[i];
    if (schema.FindField(field.source) == nullptr) continue;
    parts.push_back(field.name + "=" + PartitionValueText(file.partition[i], field, schema));
  }
  return fmt::format("{}", fmt::join(parts, "/"));
}

}  // namespace lochan::commands
