// Each version's files become scan tasks that carry the kind of change, the version and its time as
// constants. Where a version may have copied rows from file to file, equal rows cancel out.
#include "commands/history/table_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "commands/history/net_changes.h"
#include "commands/history/ref_names.h"
#include "commands/history/version_range.h"
#include "commands/rows/columns.h"
#include "sql/parser.h"
#include "table/changes.h"
#include "table/served_table.h"

namespace lochan::commands {
namespace {

// The tasks of some versions.
class ChangeTasks {
 public:
  void Add(const VersionInfo& version, VersionChanges changes) {
    for (ScanTask& task : changes.feed) Add(version, nullptr, std::move(task));
    for (ScanTask& task : changes.files.removed) Add(version, kDeleted, std::move(task));
    for (const auto& [before, after] : changes.files.altered) {
      Add(version, kDeleted, Except(before, after));
      if (version.operation != "delete") Add(version, kInserted, Except(after, before));
    }
    for (ScanTask& task : changes.files.added) Add(version, kInserted, std::move(task));
  }

  bool IsEmpty() const { return tasks_.empty(); }

  std::string Lend(Context& context, const std::string& label, const Snapshot& columns) {
    return LendChanges(context, label, columns, ChangeColumns(), std::move(tasks_));
  }

 private:
  // With no `type`, the file has it.
  void Add(const VersionInfo& version, const char* type, ScanTask task) {
    std::shared_ptr<const PartitionSpec>& extended = specs_[{task.file.spec_id, type == nullptr}];
    if (!extended) {
      PartitionSpec spec = *task.file.spec;
      for (const Field& column : ChangeColumns()) {
        if (type != nullptr || column != ChangeTypeColumn())
          spec.push_back({.source = column.id, .name = column.name});
      }
      extended = std::make_shared<const PartitionSpec>(std::move(spec));
    }
    task.file.spec = extended;
    if (type != nullptr) task.file.partition.emplace_back(std::string(type));
    task.file.partition.insert(task.file.partition.end(),
                               {fmt::underlying(version.id), version.committed_ms * 1000});
    tasks_.push_back(std::move(task));
  }

  std::map<std::pair<std::int32_t, bool>, std::shared_ptr<const PartitionSpec>> specs_;
  std::vector<ScanTask> tasks_;
};

bool GoesOneWay(const VersionInfo& version, const Difference& difference) {
  return difference.added.empty() ? difference.altered.empty() || version.operation == "delete"
                                  : difference.removed.empty() && difference.altered.empty();
}

Difference ChangesOf(const OpenTable& table, const Ancestry& ancestry, const VersionInfo& version) {
  if (version.operation == "replace") return {};  // A compaction.
  const Snapshot& state = *table.snapshot;
  std::optional<Difference> difference;
  if (NoteOf(version, kPreviousVersionKey).empty()) {
    difference = dynamic_cast<const HasChanges&>(*table.table).ChangesOf(state, version.id);
  } else if (ancestry.Find(version.parent) != nullptr) {
    const HasRefs& refs = RefsOf(table);
    difference = table.table->Diff(*refs.RowsOf(state, version.parent), *refs.RowsOf(state, version.id));
  }
  if (difference) return *std::move(difference);
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format(
                   "the changes of version {} of {} are lost, since the version before it has expired",
                   fmt::underlying(version.id), table.label),
               .next = "start from a later version"});
}

RangeEnd EndOf(const engine::AsOf& as_of) {
  if (const auto* time = std::get_if<engine::AsOfTime>(&as_of)) return {.time_ms = time->time_ms};
  const auto* given = std::get_if<engine::AsOfVersion>(&as_of);
  if (given == nullptr) return {};
  if (const std::optional<VersionId> version = ReadVersion(given->version)) return {.version = version};
  throw Error(ErrorCode::kInvalid,
              {.what = "the changes of a shared table go by its versions' numbers or times"});
}

// No policy can be set on such a table.
engine::ViewRelation ServedRows(Context& context, const OpenTable& table, ServedChanges changes) {
  Versions versions;
  versions.reserve(changes.versions.size());
  for (const VersionInfo& version : changes.versions) versions.push_back(&version);
  return ChangeRows(context, table, versions, std::move(changes.feed));
}

}  // namespace

// With the ids that Iceberg reserves for a change log.
std::vector<Field> ChangeColumns() {
  return {ChangeTypeColumn(),
          {.id = FieldId{2147483541}, .name = "_commit_version", .type = {.kind = TypeKind::kLong}},
          {.id = FieldId{2147483542}, .name = "_commit_timestamp", .type = {.kind = TypeKind::kTimestampTz}}};
}

bool KeepsChanges(const OpenTable& table) {
  return dynamic_cast<const HasChanges*>(table.table.get()) != nullptr ||
         dynamic_cast<const HasChangeFeed*>(&table.table->GetFormat()) != nullptr;
}

ScanTask Except(ScanTask task, const ScanTask& other) {
  task.except = std::make_shared<const ScanTask>(other);
  return task;
}

ChangeFeed FeedOf(const Cancellation& cancellation, const OpenTable& table, const Ancestry& ancestry,
                  const Versions& versions) {
  const auto* stored = dynamic_cast<const HasChangeFeed*>(&table.table->GetFormat());
  if (stored != nullptr && !versions.empty())
    return stored->ReadFeed(table.snapshot, versions.front()->id, versions.back()->id);
  ChangeFeed feed{.columns = table.snapshot};
  for (const VersionInfo* version : versions) {
    cancellation.ThrowIfRequested();
    feed.versions.push_back({.files = ChangesOf(table, ancestry, *version)});
  }
  return feed;
}

void RequireChanges(const OpenTable& table) {
  for (const Field& added : ChangeColumns()) {
    if (table.snapshot->Definition().schema.FindColumn(added.name) == nullptr) continue;
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("{} has a column {}, which table_changes adds itself", table.label, added.name),
         .next = "rename the column"});
  }
  if (KeepsChanges(table)) return;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("{} keeps no versions, so it has no changes to show", table.label)});
}

engine::ViewRelation ChangeRows(Context& context, const OpenTable& table, const Versions& versions,
                                ChangeFeed feed) {
  ChangeTasks plain;
  ChangeTasks to_net;
  for (std::size_t i = 0; i < versions.size(); ++i) {
    VersionChanges& changes = feed.versions.at(i);
    const bool is_plain = !changes.may_hold_copies || GoesOneWay(*versions[i], changes.files);
    (is_plain ? plain : to_net).Add(*versions[i], std::move(changes));
  }
  std::string query = "SELECT * FROM " + plain.Lend(context, table.label, *feed.columns);
  if (!to_net.IsEmpty()) {
    query += " UNION ALL " + NetChanges(feed.columns->Definition().schema,
                                        to_net.Lend(context, table.label, *feed.columns),
                                        ", _commit_version, _commit_timestamp");
  }
  return {.query = query, .default_namespace = context.resolver.CurrentNamespace()};
}

engine::ViewRelation TableChanges(Context& context, const std::string& name, const engine::AsOf& first,
                                  const engine::AsOf& last) {
  OpenTable table = context.resolver.ResolveTable(sql::ParseName(name), Privilege::kQuery);
  if (auto* served = dynamic_cast<ServedTable*>(table.table.get()); served != nullptr && !table.veil)
    return ServedRows(context, table, served->ChangesBetween(EndOf(first), EndOf(last)));
  RequireChanges(table);
  const Ancestry ancestry(table, Ancestry::Parents::kSeen);
  const Versions versions = VersionRange(table, ancestry, first, last);
  // The range may end later than the snapshot that the statement, or its transaction, has of the table.
  table.snapshot = table.table->Latest();
  ChangeFeed feed = FeedOf(context.cancellation, table, ancestry, versions);
  const std::shared_ptr<const Snapshot> columns = feed.columns;
  engine::ViewRelation rows = ChangeRows(context, table, versions, std::move(feed));
  if (!table.veil) return rows;
  return table.veil->Over(std::move(rows), *columns, ColumnNames(ChangeColumns()));
}

}  // namespace lochan::commands
