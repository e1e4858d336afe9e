// Each version's files become scan tasks that carry the kind of change, the version and its time as
// constants. Where a version both takes rows away and brings some, equal rows cancel out: they were only
// copied.
#include "commands/history/table_changes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "commands/history/ref_names.h"
#include "commands/history/version_range.h"
#include "engine/task_snapshot.h"
#include "sql/parser.h"
#include "table/changes.h"

namespace lochan::commands {
namespace {

constexpr const char* kInsert = "insert";
constexpr const char* kDelete = "delete";

// With the ids that Iceberg reserves for a change log.
std::vector<Field> ChangeColumns() {
  return {{.id = FieldId{2147483543}, .name = "_change_type", .type = {.kind = TypeKind::kString}},
          {.id = FieldId{2147483541}, .name = "_commit_version", .type = {.kind = TypeKind::kLong}},
          {.id = FieldId{2147483542}, .name = "_commit_timestamp", .type = {.kind = TypeKind::kTimestampTz}}};
}

// The tasks of some versions.
class ChangeTasks {
 public:
  void Add(const VersionInfo& version, Difference difference) {
    for (ScanTask& task : difference.removed) Add(version, kDelete, std::move(task));
    for (const auto& [before, after] : difference.altered) {
      Add(version, kDelete, Except(before, after));
      if (version.operation != "delete") Add(version, kInsert, Except(after, before));
    }
    for (ScanTask& task : difference.added) Add(version, kInsert, std::move(task));
  }

  bool IsEmpty() const { return tasks_.empty(); }

  std::string Lend(Context& context, const OpenTable& table) {
    TableDefinition definition{.schema = table.snapshot->Definition().schema};
    std::ranges::move(ChangeColumns(), std::back_inserter(definition.schema.columns));
    auto snapshot =
        engine::MakeTaskSnapshot(std::move(definition), table.snapshot->Mapping(), std::move(tasks_));
    return context.engine.Lend(engine::StoredRelation{table.label, std::move(snapshot)}).Text();
  }

 private:
  static ScanTask Except(ScanTask task, const ScanTask& other) {
    task.except = std::make_shared<const ScanTask>(other);
    return task;
  }

  void Add(const VersionInfo& version, const std::string& type, ScanTask task) {
    std::shared_ptr<const PartitionSpec>& extended = specs_[task.file.spec_id];
    if (!extended) {
      PartitionSpec spec = *task.file.spec;
      for (const Field& column : ChangeColumns()) spec.push_back({.source = column.id, .name = column.name});
      extended = std::make_shared<const PartitionSpec>(std::move(spec));
    }
    task.file.spec = extended;
    task.file.partition.insert(task.file.partition.end(),
                               {type, static_cast<std::int64_t>(version.id), version.committed_ms * 1000});
    tasks_.push_back(std::move(task));
  }

  std::map<std::int32_t, std::shared_ptr<const PartitionSpec>> specs_;
  std::vector<ScanTask> tasks_;
};

bool GoesOneWay(const VersionInfo& version, const Difference& difference) {
  return difference.added.empty() ? difference.altered.empty() || version.operation == "delete"
                                  : difference.removed.empty() && difference.altered.empty();
}

bool HoldsVariant(const Type& type) {
  return type.kind == TypeKind::kVariant ||
         std::ranges::any_of(type.children, [](const Field& child) { return HoldsVariant(child.type); });
}

std::string NetQuery(const Schema& schema, const std::string& changes) {
  std::vector<std::string> values;
  std::vector<std::string> keys;
  for (const Field& column : schema.columns) {
    const std::string name = sql::QuoteName(column.name);
    // Variants have no equality.
    values.push_back(HoldsVariant(column.type) ? fmt::format("first({0}) AS {0}", name) : name);
    keys.push_back(HoldsVariant(column.type) ? fmt::format("to_json({})", name) : name);
  }
  return fmt::format(
      "SELECT * EXCLUDE (__lochan_copy) FROM ("
      "SELECT {0}, CASE WHEN {3} > 0 THEN 'insert' ELSE 'delete' END AS _change_type, _commit_version, "
      "_commit_timestamp, unnest(range(abs({3})::BIGINT)) AS __lochan_copy "
      "FROM {2} GROUP BY {1}, _commit_version, _commit_timestamp HAVING {3} <> 0)",
      fmt::join(values, ", "), fmt::join(keys, ", "), changes + " AS changes",
      "sum(CASE changes._change_type WHEN 'insert' THEN 1 ELSE -1 END)");
}

void CheckHasChanges(const OpenTable& table) {
  for (const Field& added : ChangeColumns()) {
    if (table.snapshot->Definition().schema.FindColumn(added.name) == nullptr) continue;
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("{} has a column {}, which table_changes adds itself", table.label, added.name),
         .next = "rename the column"});
  }
  if (dynamic_cast<const HasChanges*>(table.table.get()) != nullptr) return;
  throw Error(ErrorCode::kUnsupported, {.what = fmt::format("table_changes is not supported on {} tables",
                                                            table.table->GetFormat().Name()),
                                        .next = "compare two versions with VERSION AS OF and EXCEPT ALL"});
}

// Nullopt if too much has expired to tell.
std::optional<Difference> ChangesOf(const OpenTable& table, const Ancestry& ancestry,
                                    const VersionInfo& version) {
  const Snapshot& state = *table.snapshot;
  if (NoteOf(version, kPreviousVersionKey).empty())
    return dynamic_cast<const HasChanges&>(*table.table).ChangesOf(state, version.id);
  if (ancestry.Find(version.parent) == nullptr) return std::nullopt;
  const HasRefs& refs = RefsOf(table);
  return table.table->Diff(*refs.RowsOf(state, version.parent), *refs.RowsOf(state, version.id));
}

}  // namespace

engine::ViewRelation TableChanges(Context& context, const std::string& name, const engine::AsOf& first,
                                  const engine::AsOf& last) {
  OpenTable table = context.resolver.ResolveTable(sql::ParseName(name), Privilege::kSelect);
  CheckHasChanges(table);
  const Ancestry ancestry(table, Ancestry::Parents::kSeen);
  const std::vector<const VersionInfo*> versions = VersionRange(table, ancestry, first, last);
  // The range may end later than the snapshot that the statement, or its transaction, has of the table.
  table.snapshot = table.table->Latest();

  ChangeTasks plain;
  ChangeTasks to_net;
  for (const VersionInfo* version : versions) {
    context.cancellation.ThrowIfRequested();
    if (version->operation == "replace") continue;  // A compaction.
    std::optional<Difference> difference = ChangesOf(table, ancestry, *version);
    if (!difference) {
      throw Error(ErrorCode::kNotFound,
                  {.what = fmt::format(
                       "the changes of version {} of {} are lost, since the version before it has expired",
                       fmt::underlying(version->id), table.label),
                   .next = "start from a later version"});
    }
    ChangeTasks& tasks = GoesOneWay(*version, *difference) ? plain : to_net;
    tasks.Add(*version, *std::move(difference));
  }
  std::string query = "SELECT * FROM " + plain.Lend(context, table);
  if (!to_net.IsEmpty())
    query += " UNION ALL " + NetQuery(table.snapshot->Definition().schema, to_net.Lend(context, table));
  return {.query = query, .default_namespace = context.resolver.CurrentNamespace()};
}

}  // namespace lochan::commands
