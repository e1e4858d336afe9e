// DESCRIBE DETAIL and DESCRIBE HISTORY, with the columns that Spark gives Delta tables. What a format does
// not record is NULL.
#include <fmt/format.h>

#include <algorithm>

#include "commands/listing.h"
#include "commands/show/create_statement.h"
#include "commands/show/describe.h"

namespace lochan::commands {
namespace {

using enum TypeKind;

Field JobColumn() {
  return StructColumn(
      "job", {Column("jobId", kString), Column("jobName", kString), Column("jobRunId", kString),
              Column("runId", kString), Column("jobOwnerId", kString), Column("triggerType", kString)});
}

Field NotebookColumn() { return StructColumn("notebook", {Column("notebookId", kString)}); }

Cell StructCell(const Field& column, const Properties& values) {
  if (values.empty()) return {};
  Row items;
  for (const Field& field : column.type.children)
    items.push_back(values.contains(field.name) ? Cell{values.at(field.name)} : Cell{});
  return {.items = std::move(items)};
}

}  // namespace

engine::ListedRelation DescribeDetail(const OpenTable& table) {
  const TableDefinition& definition = table.snapshot->Definition();
  const std::vector<VersionInfo> history = table.table->RecentHistory(1);
  const FileTotals totals = table.snapshot->Totals();
  const FormatFacts facts = table.snapshot->Facts();
  Properties properties = ShownProperties(definition);
  properties.insert(facts.check_properties.begin(), facts.check_properties.end());
  std::vector<std::string> clustering;
  clustering.reserve(definition.clustering.size());
  for (const FieldId id : definition.clustering) clustering.push_back(definition.schema.DottedName(id));
  return Listing(
      {Column("format", kString), Column("id", kString), Column("name", kString),
       Column("description", kString), Column("location", kString), Column("createdAt", kTimestampTz),
       Column("lastModified", kTimestampTz), ListColumn("partitionColumns", kString),
       ListColumn("clusteringColumns", kString), Column("numFiles", kLong), Column("sizeInBytes", kLong),
       MapColumn("properties", kString, kString), Column("minReaderVersion", kInt),
       Column("minWriterVersion", kInt), ListColumn("tableFeatures", kString)},
      {{{std::string(table.table->GetFormat().Name())},
        {table.table->Uuid()},
        table.name ? Cell{table.label} : Cell{},
        NullIfEmpty(definition.comment),
        {table.table->Location()},
        facts.created_ms ? InstantCell(*facts.created_ms) : Cell{},
        history.empty() ? Cell{} : InstantCell(history.back().committed_ms),
        ListCell(PartitionTerms(definition)),
        ListCell(clustering),
        {totals.files},
        {totals.bytes},
        MapCell(properties),
        CellOf(facts.min_reader_version),
        CellOf(facts.min_writer_version),
        ListCell(facts.features)}});
}

engine::ListedRelation DescribeHistory(const OpenTable& table, std::size_t limit) {
  std::vector<Row> rows;
  for (VersionInfo& version : table.table->RecentHistory(limit)) {
    // A format that has its own word for the operation puts it in the summary.
    const auto own_word = version.summary.extract("operation");
    const VersionOrigin& origin = version.origin;
    rows.push_back({{fmt::underlying(version.id)},
                    InstantCell(version.committed_ms),
                    CellOf(origin.user_id),
                    CellOf(origin.user_name),
                    {own_word ? own_word.mapped() : version.operation},
                    MapCell(origin.parameters),
                    StructCell(JobColumn(), origin.job),
                    StructCell(NotebookColumn(), origin.notebook),
                    CellOf(origin.cluster_id),
                    CellOf(origin.read_version),
                    CellOf(origin.isolation_level),
                    CellOf(origin.is_blind_append),
                    MapCell(version.summary),
                    CellOf(origin.user_note),
                    CellOf(origin.engine)});
  }
  std::ranges::reverse(rows);
  return Listing(
      {Column("version", kLong), Column("timestamp", kTimestampTz), Column("userId", kString),
       Column("userName", kString), Column("operation", kString),
       MapColumn("operationParameters", kString, kString), JobColumn(), NotebookColumn(),
       Column("clusterId", kString), Column("readVersion", kLong), Column("isolationLevel", kString),
       Column("isBlindAppend", kBoolean), MapColumn("operationMetrics", kString, kString),
       Column("userMetadata", kString), Column("engineInfo", kString)},
      std::move(rows));
}

}  // namespace lochan::commands
