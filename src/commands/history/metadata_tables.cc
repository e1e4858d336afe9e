#include "commands/history/metadata_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "base/utf8.h"
#include "commands/history/time_travel.h"
#include "commands/listing.h"
#include "sql/metadata_tables.h"
#include "sql/parser.h"
#include "table/metadata_tables.h"
#include "table/pending.h"

namespace lochan::commands {
namespace {

using enum TypeKind;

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

ListedRelation PropertiesOf(const Snapshot& snapshot) {
  std::vector<Row> rows;
  for (const auto& [key, value] : snapshot.Definition().properties) rows.push_back({{key}, {value}});
  return Listing({Column("key", kString), Column("value", kString)}, std::move(rows));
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
    std::string text = ToText(*(stats.*bound), field->type);
    return IsUtf8(text) ? std::optional(std::move(text)) : std::nullopt;
  });
}

// The fields of the current spec, and those of every other spec that a live file has.
PartitionSpec AllPartitionFields(const Snapshot& snapshot) {
  PartitionSpec all;
  const auto add = [&](const PartitionSpec& spec) {
    for (const PartitionField& field : spec) {
      if (std::ranges::count(all, field.name, &PartitionField::name) == 0 &&
          snapshot.Definition().schema.FindField(field.source) != nullptr) {
        all.push_back(field);
      }
    }
  };
  add(snapshot.Definition().partitioning);
  snapshot.Scan({}, [&](const ScanTask& task) { add(*task.file.spec); });
  return all;
}

FileRecord RecordOf(DataFile live, const Schema& schema, const PartitionSpec& partition_fields) {
  FileRecord record{.file = std::move(live)};
  const DataFile& file = record.file;
  for (const PartitionField& field : partition_fields) {
    const auto own = std::ranges::find(*file.spec, field);
    record.partition.push_back(
        own == file.spec->end() ? std::nullopt : std::optional(file.partition[own - file.spec->begin()]));
  }
  record.value_counts = ByField(file, &ColumnStats::value_count);
  record.null_value_counts = ByField(file, &ColumnStats::null_count);
  record.nan_value_counts = ByField(file, &ColumnStats::nan_count);
  record.lower_bounds = Bounds(file, schema, &ColumnStats::lower);
  record.upper_bounds = Bounds(file, schema, &ColumnStats::upper);
  return record;
}

// The data files of a snapshot of any format.
FileList LiveFiles(const std::shared_ptr<const Snapshot>& snapshot) {
  const Schema& schema = snapshot->Definition().schema;
  const PartitionSpec fields = AllPartitionFields(*snapshot);
  FileList files{.schema = schema, .stored_bound = kString};
  for (const PartitionField& field : fields) {
    files.partition_fields.push_back(
        {.name = field.name, .type = field.transform.ResultType(schema.FindField(field.source)->type)});
  }
  files.visit = [snapshot, &schema, fields](Metrics metrics, const std::function<void(FileRecord)>& visit) {
    snapshot->Scan({.stats = metrics == Metrics::kRead ? StatsWanted::kAll : StatsWanted::kNone},
                   [&](ScanTask task) { visit(RecordOf(std::move(task.file), schema, fields)); });
  };
  return files;
}

}  // namespace

engine::Relation MetadataTable(const OpenTable& table, const std::string& kind, const engine::AsOf& as_of) {
  if (kind.starts_with("all_") && !std::holds_alternative<std::monostate>(as_of)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} covers every version, so it takes no AS OF", kind),
                 .next = fmt::format("use {} for one version", kind.substr(4))});
  }
  const std::shared_ptr<const Snapshot> seen = SnapshotAsOf(table, as_of);
  const std::shared_ptr<const Snapshot> snapshot(seen, &CommittedPart(*seen));
  const Format& format = table.table->GetFormat();
  if (const auto* own = dynamic_cast<const HasMetadataTables*>(&format)) {
    if (kind == "position_deletes") return engine::DeletesRelation{own->DeleteFiles(snapshot)};
    if (std::optional<ListedRelation> listing = own->MetadataTable(snapshot, kind))
      return *std::move(listing);
  }
  if (kind == "snapshots") return Snapshots(*table.table);
  if (kind == "properties") return PropertiesOf(*snapshot);
  if (kind == "files" || kind == "data_files") return FilesTable(LiveFiles(snapshot));
  if (kind == "partitions") return PartitionsTable(LiveFiles(snapshot));
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("the metadata table {} is not supported for {}, which is a {} table", kind,
                                   table.label, format.Name()),
               .next = "use snapshots, files or partitions, or DESCRIBE HISTORY"});
}

bool NamesMetadataTable(Resolver& resolver, const sql::Name& name) {
  const std::string& last = name.parts.back();
  if (!sql::IsMetadataTable(last.substr(last.rfind('$') + 1))) return false;
  const std::size_t most_parts = EqualsIgnoreCase(name.parts.front(), sql::kCatalogName) ? 3 : 2;
  return name.parts.size() > most_parts || !resolver.Find(name, Privilege::kDescribe);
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
