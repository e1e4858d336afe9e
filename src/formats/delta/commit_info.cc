#include "formats/delta/commit_info.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "formats/delta/json_writer.h"
#include "formats/delta/schema_json.h"

namespace lochan::delta {
namespace {

// Spark writes every parameter as a string, so lists and maps are JSON inside JSON.
std::string PropertiesJson(const Properties& properties) {
  JsonWriter json;
  for (const auto& [name, value] : properties) json.Text(name, value);
  return json.Finish();
}

std::string PartitionBy(const TableDefinition& definition) {
  std::vector<std::string> names;
  for (const PartitionField& field : definition.partitioning)
    names.push_back(definition.schema.DottedName(field.source));
  return JsonList(names);
}

CommitInfo DescribeCreate(std::string operation, const TableDefinition& definition, const Change& change) {
  if (!change.added.empty()) operation += " AS SELECT";
  CommitInfo info{.operation = std::move(operation),
                  .parameters = {{"partitionBy", PartitionBy(definition)},
                                 {"properties", PropertiesJson(definition.properties)}}};
  if (!definition.comment.empty()) info.parameters["description"] = definition.comment;
  return info;
}

CommitInfo DescribeAlter(const TableDefinition& before, const TableDefinition& after) {
  std::string columns;
  for (const Field& column : after.schema.columns) {
    if (before.schema.FindColumn(column.name) != nullptr) continue;
    columns += (columns.empty() ? "[" : ",") + (R"({"column":)" + FieldJson(column) + "}");
  }
  if (!columns.empty()) return {.operation = "ADD COLUMNS", .parameters = {{"columns", columns + "]"}}};
  if (before.schema != after.schema) return {.operation = "CHANGE COLUMN"};

  std::vector<std::string> unset;
  Properties set = after.properties;
  for (const auto& [name, value] : before.properties) {
    if (!set.contains(name)) {
      unset.push_back(name);
    } else if (set.at(name) == value) {
      set.erase(name);
    }
  }
  if (before.comment != after.comment) set["comment"] = after.comment;
  if (set.empty() && !unset.empty()) {
    return {.operation = "UNSET TBLPROPERTIES", .parameters = {{"properties", JsonList(unset)}}};
  }
  return {.operation = "SET TBLPROPERTIES", .parameters = {{"properties", PropertiesJson(set)}}};
}

CommitInfo DescribeOperation(const Snapshot& base, const Change& change) {
  const TableDefinition& definition = change.definition ? *change.definition : base.Definition();
  const auto write = [&](const char* mode) -> CommitInfo {
    return {.operation = "WRITE", .parameters = {{"mode", mode}, {"partitionBy", PartitionBy(definition)}}};
  };
  switch (change.operation) {
    case Operation::kCreate: return DescribeCreate("CREATE TABLE", definition, change);
    case Operation::kReplace: return DescribeCreate("CREATE OR REPLACE TABLE", definition, change);
    case Operation::kAppend: return write("Append");
    case Operation::kOverwrite: return write("Overwrite");
    case Operation::kDelete: return {.operation = "DELETE"};
    case Operation::kUpdate: return {.operation = "UPDATE"};
    case Operation::kMerge: return {.operation = "MERGE"};
    case Operation::kTruncate: return {.operation = "TRUNCATE"};
    case Operation::kRestore:
      return {
          .operation = "RESTORE",
          .parameters = {{"version", std::to_string(static_cast<std::int64_t>(change.restore_to.value()))}}};
    case Operation::kAlter:
    case Operation::kEdit: break;
  }
  return DescribeAlter(base.Definition(), definition);
}

// Spark's names for the files added, their bytes, the files removed and their bytes.
std::array<const char*, 4> MetricNames(Operation operation) {
  switch (operation) {
    case Operation::kDelete:
    case Operation::kUpdate:
    case Operation::kTruncate:
      return {"numAddedFiles", "numAddedBytes", "numRemovedFiles", "numRemovedBytes"};
    case Operation::kMerge:
      return {"numTargetFilesAdded", "numTargetBytesAdded", "numTargetFilesRemoved", "numTargetBytesRemoved"};
    case Operation::kRestore:
      return {"numRestoredFiles", "restoredFilesSize", "numRemovedFiles", "removedFilesSize"};
    default: return {"numFiles", "numOutputBytes", "numRemovedFiles", "numRemovedBytes"};
  }
}

TextMap Metrics(const Change& change, const Actions& actions) {
  if (change.operation == Operation::kAlter) return {};
  std::int64_t added_bytes = 0;
  std::int64_t removed_bytes = 0;
  std::int64_t rows = 0;
  for (const AddFile& add : actions.adds) added_bytes += add.size_bytes;
  for (const RemoveFile& remove : actions.removes) removed_bytes += remove.size_bytes.value_or(0);
  for (const DataFile& file : change.added) rows += file.record_count.value_or(0);
  const auto [files_in, bytes_in, files_out, bytes_out] = MetricNames(change.operation);
  TextMap metrics = {{files_in, std::to_string(actions.adds.size())},
                     {bytes_in, std::to_string(added_bytes)},
                     {files_out, std::to_string(actions.removes.size())},
                     {bytes_out, std::to_string(removed_bytes)}};
  if (!change.added.empty()) metrics["numOutputRows"] = std::to_string(rows);
  return metrics;
}

// Writers name their operations freely, so the actions decide.
const char* NeutralOperation(std::int64_t version, const Actions& actions) {
  const auto changes_data = [](const auto& action) { return action.file.data_change; };
  const bool adds = std::ranges::any_of(actions.adds, changes_data);
  if (std::ranges::any_of(actions.removes, changes_data)) return adds ? "overwrite" : "delete";
  return adds || version == 0 ? "append" : "replace";
}

}  // namespace

CommitInfo DescribeChange(const Snapshot& base, const Change& change, const Actions& actions,
                          std::int64_t now_ms) {
  CommitInfo info = DescribeOperation(base, change);
  info.timestamp_ms = now_ms;
  info.metrics = Metrics(change, actions);
  if (const auto version = base.Version()) info.read_version = static_cast<std::int64_t>(*version);
  info.is_blind_append = !change.read && actions.removes.empty() && change.operation != Operation::kRestore;
  info.txn_id = change.commit_id;
  info.action_count = actions.Count();
  return info;
}

VersionInfo DescribeVersion(std::int64_t version, std::int64_t committed_ms, const Actions& actions) {
  VersionInfo described{.id = VersionId{version},
                        .committed_ms = committed_ms,
                        .operation = NeutralOperation(version, actions)};
  if (version > 0) described.parent = VersionId{version - 1};
  if (const auto& info = actions.info) {
    for (const auto& [name, value] : info->metrics) described.summary[name] = value.value_or("");
    if (!info->operation.empty()) described.summary["operation"] = info->operation;
  }
  return described;
}

}  // namespace lochan::delta
