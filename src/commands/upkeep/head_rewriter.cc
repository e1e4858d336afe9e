#include "commands/upkeep/head_rewriter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "commands/commit_edit.h"
#include "commands/history/ancestry.h"
#include "commands/history/ref_names.h"
#include "commands/upkeep/rewrite.h"
#include "table/compaction.h"
#include "table/schema_evolution.h"

namespace lochan::commands {
namespace {

constexpr const char* kErasureKey = "lochan.erasure";

}  // namespace

void HeadRewriter::Rewrite(const std::shared_ptr<const Snapshot>& state, const Locations& files,
                           const Traces& traces) {
  if (!HasBranches(table_)) return RewriteHead({kMainRef, state}, files, traces);
  for (const std::string& name : RefsOf(table_).RefNames(*state)) RewriteRef(*state, name, files, traces);
}

void HeadRewriter::RewriteRef(const Snapshot& state, const std::string& name, const Locations& files,
                              const Traces& traces) {
  const HasRefs& refs = RefsOf(table_);
  Ref ref = refs.FindRef(state, name).value();
  if (!traces.versions.contains(ref.version)) return;
  const auto columns_of = [&](VersionId version) {
    return table_.table->AtVersion(version)->Definition().schema;
  };
  const std::string label = name == kMainRef ? name : fmt::format("{} {}", WordFor(ref.kind), name);
  const bool keeps_columns =
      ref.kind == RefKind::kTag || !SharesColumns(columns_of(ref.version), state.Definition().schema);
  const Head head{label, refs.OnBranch(state, {.branch = name, .keeps_columns = keeps_columns}),
                  keeps_columns};

  // Refs that were on one version stay so.
  for (const VersionInfo& made :
       removed_from_.contains(ref.version) ? table_.table->History() : std::vector<VersionInfo>()) {
    if (made.parent != ref.version || NoteOf(made, kErasureKey) != run_id_ ||
        columns_of(made.id) != head.snapshot->Definition().schema)
      continue;
    const std::int64_t rows = removed_from_.at(std::exchange(ref.version, made.id));
    CommitEdit(context_, {table_.label, table_.name, table_.table, table_.table->Latest()},
               refs.SetRef(state, name, ref));
    removed_rows_[label] += rows;
    return;
  }
  RewriteHead(head, files, traces);
}

void HeadRewriter::RewriteHead(const Head& head, const Locations& files, const Traces& traces) {
  std::vector<ScanTask> tasks;
  head.snapshot->Scan({}, [&](ScanTask task) {
    const auto tells = [&](const auto& deletes) {
      return traces.delete_files.contains(deletes->file.location);
    };
    if (files.contains(task.file.location) || std::ranges::any_of(task.deletes, tells))
      tasks.push_back(std::move(task));
  });
  if (tasks.empty() && !HasBranches(table_)) return;

  Change change{.operation = Operation::kDelete,
                .forgets = true,
                .summary = {{kErasureKey, run_id_}},
                .loses_lineage = RewriteLayout(*table_.table, *head.snapshot).lineage.empty(),
                .statement = "ERASE"};
  std::map<std::string, Replacement> fresh;
  std::int64_t rows = 0;
  try {
    for (const ScanTask& task : tasks) {
      const std::string key = KeyOf(head, task);
      const Replacement& replacement =
          committed_.contains(key) ? committed_.at(key) : fresh[key] = Replace(head, task);
      change.removed.push_back(task.file);
      change.added.insert(change.added.end(), replacement.files.begin(), replacement.files.end());
      rows += replacement.removed_rows;
    }
    search_.Exempt(change.added);
    CommitChange(context_, {table_.label, table_.name, table_.table, head.snapshot}, std::move(change));
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kCommitUnknown) throw;
    for (const auto& [key, replacement] : fresh) DiscardFiles(replacement.files, context_.services.store);
    throw;
  }
  committed_.merge(fresh);
  removed_from_[head.snapshot->Version().value()] = rows;
  removed_rows_[head.label] += rows;
}

// Equal for tasks that give the same replacement.
std::string HeadRewriter::KeyOf(const Head& head, const ScanTask& task) {
  const Schema& schema = head.snapshot->Definition().schema;
  auto known = std::ranges::find(schemas_, schema);
  if (known == schemas_.end()) known = schemas_.insert(known, schema);
  std::string key = fmt::format("{} {}", known - schemas_.begin(), task.file.location);
  for (const auto& deletes : task.deletes)
    key += fmt::format("\n{} {}", deletes->offset, deletes->file.location);
  return key;
}

HeadRewriter::Replacement HeadRewriter::Replace(const Head& head, const ScanTask& task) {
  context_.engine.EndStatement();  // It holds the deletes of the last file.
  const Snapshot& base = *head.snapshot;
  const sql::SqlText source = LendTasks(context_, table_.label, base, {task});
  const std::int64_t rows =
      std::stoll(context_.engine.Fetch("SELECT count(*) FROM " + source).at(0).at(0).value());
  const bool has_past_columns =
      head.keeps_columns && base.Definition().schema != table_.snapshot->Definition().schema;
  std::vector<DataFile> files =
      CopyRows(context_, base.Definition(), RewriteLayout(*table_.table, base),
               source + " WHERE " + search_.OtherRows(task.file.location, has_past_columns));
  const std::int64_t left = RowsIn(files);
  return {std::move(files), rows - left};
}

}  // namespace lochan::commands
