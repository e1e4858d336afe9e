#include "commands/upkeep/head_rewriter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "commands/commit_edit.h"
#include "commands/count_rows.h"
#include "commands/history/ancestry.h"
#include "commands/history/ref_names.h"
#include "commands/upkeep/rewrite.h"
#include "table/compaction.h"
#include "table/schema_evolution.h"

namespace lochan::commands {
namespace {

constexpr const char* kErasureKey = "lochan.erasure";

}  // namespace

std::vector<Head> HeadRewriter::Plan(const std::shared_ptr<const Snapshot>& state, const Locations& files,
                                     const Traces& traces) {
  std::vector<Head> heads = HeadsAt(state, traces.versions);
  const auto tells = [&](const auto& deletes) {
    return traces.delete_files.contains(deletes->file.location);
  };
  for (Head& head : heads) {
    head.snapshot->Scan({}, [&](ScanTask task) {
      if (files.contains(task.file.location) || std::ranges::any_of(task.deletes, tells))
        head.tasks.push_back(std::move(task));
    });
    try {
      for (const ScanTask& task : head.tasks) head.lost_rows += CountLost(head, task);
    } catch (const Error& error) {
      ErrorText text = error.Text();
      text.what.insert(
          0, fmt::format("cannot tell which rows to erase from {} of {}: ", head.label, table_.label));
      throw Error(error.Code(), std::move(text));
    }
  }
  if (!HasBranches(table_) && heads.front().tasks.empty()) heads.clear();
  return heads;
}

void HeadRewriter::Rewrite(const Head& head) {
  if (JoinSuccessor(head)) return;
  const Snapshot& base = *head.snapshot;
  const WriteLayout layout = RewriteLayout(*table_.table, base);
  Change change{.operation = Operation::kDelete,
                .forgets = true,
                .summary = {{kErasureKey, run_id_}},
                .loses_lineage = layout.lineage.empty(),
                .statement = "ERASE"};
  std::map<std::string, std::vector<DataFile>> fresh;
  try {
    for (const ScanTask& task : head.tasks) {
      const std::string key = KeyOf(head, task);
      const bool is_shared = replacements_.contains(key);
      if (!is_shared) fresh[key] = CopyRows(context_, base.Definition(), layout, OtherRows(head, task));
      const std::vector<DataFile>& files = (is_shared ? replacements_ : fresh).at(key);
      change.removed.push_back(task.file);
      change.added.insert(change.added.end(), files.begin(), files.end());
    }
    search_.Exempt(change.added);
    CommitChange(context_, {table_.label, table_.name, table_.table, head.snapshot}, std::move(change));
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kCommitUnknown) throw;
    for (const auto& [key, files] : fresh) DiscardFiles(files, context_.services.store);
    throw;
  }
  replacements_.merge(fresh);
}

std::vector<Head> HeadRewriter::HeadsAt(const std::shared_ptr<const Snapshot>& state,
                                        const std::set<VersionId>& versions) const {
  if (!HasBranches(table_)) return {{kMainRef, kMainRef, state}};
  const HasRefs& refs = RefsOf(table_);
  std::vector<Head> heads;
  for (const std::string& name : refs.RefNames(*state)) {
    const Ref ref = refs.FindRef(*state, name).value();
    if (!versions.contains(ref.version)) continue;
    const bool keeps_columns =
        ref.kind == RefKind::kTag ||
        !SharesColumns(table_.table->AtVersion(ref.version)->Definition().schema, state->Definition().schema);
    heads.push_back({name, name == kMainRef ? name : fmt::format("{} {}", WordFor(ref.kind), name),
                     refs.OnBranch(*state, {.branch = name, .keeps_columns = keeps_columns})});
  }
  return heads;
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

// As it follows FROM.
sql::SqlText HeadRewriter::OtherRows(const Head& head, const ScanTask& task) const {
  context_.engine.EndStatement();  // It holds the deletes of the last file.
  const bool has_past_columns = head.snapshot->Definition().schema != table_.snapshot->Definition().schema;
  return LendTasks(context_, table_.label, *head.snapshot, {task}) + " WHERE " +
         search_.OtherRows(task.file.location, has_past_columns);
}

std::int64_t HeadRewriter::CountLost(const Head& head, const ScanTask& task) {
  const std::string key = KeyOf(head, task);
  if (!lost_rows_.contains(key)) {
    const std::int64_t left = CountRows(context_, "FROM " + OtherRows(head, task));
    lost_rows_[key] =
        CountRows(context_, "FROM " + LendTasks(context_, table_.label, *head.snapshot, {task})) - left;
  }
  return lost_rows_.at(key);
}

// Refs that were on one version stay so.
bool HeadRewriter::JoinSuccessor(const Head& head) const {
  if (!HasBranches(table_)) return false;
  for (const VersionInfo& made : table_.table->History()) {
    if (made.parent != head.snapshot->Version() || NoteOf(made, kErasureKey) != run_id_ ||
        table_.table->AtVersion(made.id)->Definition().schema != head.snapshot->Definition().schema)
      continue;
    const HasRefs& refs = RefsOf(table_);
    Ref ref = refs.FindRef(*head.snapshot, head.ref).value();
    ref.version = made.id;
    CommitEdit(context_, {table_.label, table_.name, table_.table, table_.table->Latest()},
               refs.SetRef(*head.snapshot, head.ref, ref));
    return true;
  }
  return false;
}

}  // namespace lochan::commands
