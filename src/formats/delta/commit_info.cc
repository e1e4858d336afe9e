#include "formats/delta/commit_info.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "formats/delta/horizon.h"
#include "formats/delta/json_writer.h"
#include "formats/delta/operation_metrics.h"
#include "formats/delta/schema_json.h"

namespace lochan::delta {
namespace {

// Spark writes every parameter as a string, so lists and maps are JSON inside JSON.
std::string PropertiesJson(const Properties& properties) {
  JsonWriter json;
  for (const auto& [name, value] : properties) json.Text(name, value);
  return json.Finish();
}

std::vector<std::string> DottedNames(const Schema& schema, const std::vector<FieldId>& fields) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const FieldId id : fields) names.push_back(schema.DottedName(id));
  return names;
}

std::string PartitionBy(const TableDefinition& definition) {
  std::vector<FieldId> fields;
  for (const PartitionField& field : definition.partitioning) fields.push_back(field.source);
  return JsonList(DottedNames(definition.schema, fields));
}

std::string ClusterBy(const TableDefinition& definition) {
  return JsonList(DottedNames(definition.schema, definition.clustering));
}

CommitInfo DescribeCreate(std::string operation, const TableDefinition& definition, const Change& change) {
  if (change.clone_of) return {.operation = "CLONE"};
  if (!change.added.empty()) operation += " AS SELECT";
  CommitInfo info{.operation = std::move(operation),
                  .parameters = {{"partitionBy", PartitionBy(definition)},
                                 {"clusterBy", ClusterBy(definition)},
                                 {"properties", PropertiesJson(definition.properties)}}};
  if (!definition.comment.empty()) info.parameters["description"] = definition.comment;
  return info;
}

// The outermost of `fields` that `other` lacks.
void FindMissing(const std::vector<Field>& fields, const Schema& other, std::vector<FieldId>& missing) {
  for (const Field& field : fields) {
    if (other.FindField(field.id) == nullptr) {
      missing.push_back(field.id);
    } else {
      FindMissing(field.type.children, other, missing);
    }
  }
}

// Null if no field has another name than in `before`.
const Field* FindRenamed(const std::vector<Field>& fields, const Schema& before) {
  for (const Field& field : fields) {
    if (field.name != before.FindField(field.id)->name) return &field;
    if (const Field* inner = FindRenamed(field.type.children, before)) return inner;
  }
  return nullptr;
}

CommitInfo DescribeColumnChange(const Schema& before, const Schema& after) {
  std::vector<FieldId> fields;
  FindMissing(after.columns, before, fields);
  if (!fields.empty()) {
    std::string columns;
    for (const FieldId id : fields)
      columns +=
          fmt::format(R"({}{{"column":{}}})", columns.empty() ? '[' : ',', FieldJson(*after.FindField(id)));
    return {.operation = "ADD COLUMNS", .parameters = {{"columns", columns + "]"}}};
  }
  FindMissing(before.columns, after, fields);
  if (!fields.empty())
    return {.operation = "DROP COLUMNS", .parameters = {{"columns", JsonList(DottedNames(before, fields))}}};
  if (const Field* renamed = FindRenamed(after.columns, before)) {
    return {.operation = "RENAME COLUMN",
            .parameters = {{"oldColumnPath", before.DottedName(renamed->id)},
                           {"newColumnPath", after.DottedName(renamed->id)}}};
  }
  return {.operation = "CHANGE COLUMN"};
}

std::optional<CommitInfo> DescribeCheckChange(const Properties& before, const Properties& after) {
  for (const auto& [name, condition] : after) {
    if (!before.contains(name))
      return CommitInfo{.operation = "ADD CONSTRAINT", .parameters = {{"name", name}, {"expr", condition}}};
  }
  for (const auto& [name, condition] : before) {
    if (!after.contains(name))
      return CommitInfo{.operation = "DROP CONSTRAINT", .parameters = {{"name", name}, {"expr", condition}}};
  }
  return std::nullopt;
}

CommitInfo DescribeAlter(const TableDefinition& before, const TableDefinition& after) {
  if (auto info = DescribeCheckChange(before.checks, after.checks)) return *std::move(info);
  if (before.clustering != after.clustering) {
    return {.operation = "CLUSTER BY",
            .parameters = {{"oldClusteringColumns", ClusterBy(before)},
                           {"newClusteringColumns", ClusterBy(after)}}};
  }
  std::vector<std::string> unset;
  Properties set = after.properties;
  for (const auto& [name, value] : before.properties) {
    if (!set.contains(name)) {
      unset.push_back(name);
    } else if (set.at(name) == value) {
      set.erase(name);
    }
  }
  // Switching on column mapping changes every column too.
  if (before.schema != after.schema && !set.contains("delta.columnMapping.mode"))
    return DescribeColumnChange(before.schema, after.schema);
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
    case Operation::kDelete: return {.operation = "DELETE", .parameters = {{kPredicateParameter, "[]"}}};
    case Operation::kUpdate: return {.operation = "UPDATE", .parameters = {{kPredicateParameter, "[]"}}};
    case Operation::kMerge: return {.operation = "MERGE"};
    case Operation::kTruncate: return {.operation = "TRUNCATE"};
    case Operation::kRestore:
      return {.operation = "RESTORE",
              .parameters = {{"version", std::to_string(fmt::underlying(change.restore_to.value()))}}};
    case Operation::kCompact:
      return {.operation = "OPTIMIZE",
              .parameters = {{kPredicateParameter, "[]"},
                             {"auto", "false"},
                             {"clusterBy", ClusterBy(definition)},
                             {"zOrderBy", "[]"}}};
    case Operation::kEdit:
      return {.operation = dynamic_cast<const HorizonEdit&>(*change.edit).version ? "VACUUM" : "ERASE"};
    case Operation::kAlter: break;
  }
  return DescribeAlter(base.Definition(), definition);
}

// Writers name their operations freely, so the actions decide. A file that comes back with another deletion
// vector may have had rows restored, unless it had lost none before or the writer says otherwise.
const char* NeutralOperation(std::int64_t version, const Actions& actions) {
  const bool says_delete = actions.info && actions.info->operation == "DELETE";
  std::unordered_map<std::string_view, bool> removed;  // Whether it can only have lost rows.
  for (const RemoveFile& remove : actions.removes) {
    if (remove.file.data_change)
      removed.emplace(remove.file.path, says_delete || !remove.file.deletion_vector);
  }
  const bool adds = std::ranges::any_of(actions.adds, [&](const AddFile& add) {
    const auto before = removed.find(add.file.path);
    return add.file.data_change && (before == removed.end() || !before->second);
  });
  if (!removed.empty()) return adds ? "overwrite" : "delete";
  return adds || version == 0 ? "append" : "replace";
}

Properties Shown(const TextMap& texts) {
  Properties shown;
  for (const auto& [name, value] : texts) {
    if (value) shown.emplace(name, *value);
  }
  return shown;
}

}  // namespace

CommitInfo DescribeChange(const Snapshot& base, const Change& change, const Actions& actions,
                          std::int64_t now_ms) {
  CommitInfo info = DescribeOperation(base, change);
  if (!change.statement.empty()) info = {.operation = change.statement};
  for (const auto& [name, value] : change.parameters)
    info.parameters[name] = name == kPredicateParameter ? JsonList({value}) : value;
  info.timestamp_ms = now_ms;
  info.metrics = OperationMetrics(base, change, actions);
  if (const auto version = base.Version()) info.read_version = fmt::underlying(*version);
  info.is_blind_append = !change.read && actions.removes.empty() && change.operation != Operation::kRestore;
  info.txn_id = change.commit_id;
  info.action_count = actions.Count();
  info.user_metadata = change.user_note;
  if (base.Mapping().has_lineage)
    info.tags["delta.rowTracking.preserved"] = change.loses_lineage ? "false" : "true";
  return info;
}

VersionInfo DescribeVersion(std::int64_t version, std::int64_t committed_ms, const Actions& actions) {
  VersionInfo described{.id = VersionId{version},
                        .committed_ms = committed_ms,
                        .operation = NeutralOperation(version, actions)};
  if (version > 0) described.parent = VersionId{version - 1};
  if (!actions.info) return described;
  const CommitInfo& info = *actions.info;
  described.summary = Shown(info.metrics);
  if (!info.operation.empty()) described.summary["operation"] = info.operation;
  described.origin = {.parameters = Shown(info.parameters),
                      .read_version = info.read_version,
                      .isolation_level = info.isolation_level,
                      .is_blind_append = info.is_blind_append,
                      .user_note = info.user_metadata,
                      .engine = info.engine_info,
                      .user_id = info.user_id,
                      .user_name = info.user_name,
                      .cluster_id = info.cluster_id,
                      .job = Shown(info.job),
                      .notebook = Shown(info.notebook)};
  return described;
}

}  // namespace lochan::delta
