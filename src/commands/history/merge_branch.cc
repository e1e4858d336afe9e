// A version has one parent, so a replay notes in its summary what it took. That keeps a later merge or
// cherry-pick from taking the same rows again.
#include "commands/history/merge_branch.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "commands/commit_edit.h"
#include "commands/history/branches.h"
#include "commands/history/ref_names.h"
#include "commands/history/replay.h"
#include "table/changes.h"
#include "table/pending.h"

namespace lochan::commands {
namespace {

// The head of the branch that was merged.
constexpr const char* kMergedVersionKey = "lochan.merged-snapshot-id";

std::string IdText(VersionId version) { return std::to_string(fmt::underlying(version)); }

Error Refusal(std::string what, std::string next = {}) {
  return {ErrorCode::kInvalid, {.what = std::move(what), .next = std::move(next)}};
}

// What the main branch already has.
struct Holdings {
  Holdings(const Ancestry& ancestry, std::optional<VersionId> head) {
    for (const VersionInfo* version : ancestry.LineOf(head)) {
      with_ancestors.insert(version->id);
      is_whole = !version->parent;
      if (const auto source = ReadVersion(NoteOf(*version, kSourceVersionKey))) alone.insert(*source);
      for (const char* key : {kStagedIdKey, kPublishedIdKey}) staged_ids.insert(NoteOf(*version, key));
      const VersionInfo* merged = ancestry.Find(ReadVersion(NoteOf(*version, kMergedVersionKey)));
      while (merged != nullptr && with_ancestors.insert(merged->id).second)
        merged = ancestry.Find(merged->parent);
    }
  }

  std::set<VersionId> with_ancestors;
  std::set<VersionId> alone;  // Cherry-picked.
  std::set<std::string> staged_ids;
  bool is_whole = true;  // Whether none of its line has expired.
};

// Versions that follow one another on a line, newest first.
using Stretch = std::span<const VersionInfo* const>;

// Throws kInvalid if too much has expired to tell.
Difference ChangesIn(const OpenTable& main, Stretch stretch) {
  const HasRefs& refs = RefsOf(main);
  const VersionId newest = stretch.front()->id;
  std::optional<Difference> difference =
      stretch.size() == 1 ? dynamic_cast<const HasChanges&>(*main.table).ChangesOf(*main.snapshot, newest)
                          : main.table->Diff(*refs.RowsOf(*main.snapshot, stretch.back()->parent),
                                             *refs.RowsOf(*main.snapshot, newest));
  if (difference) return *std::move(difference);
  throw Refusal(fmt::format("cannot tell what version {} changed: its parent has expired", IdText(newest)),
                "run its statement again on main");
}

// In one commit, oldest stretch first. Returns false, having changed nothing, if the main branch has changed
// the same files.
bool Replay(Context& context, const OpenTable& main, const std::vector<Stretch>& stretches,
            Properties notes) {
  const VersionId newest = stretches.back().front()->id;
  CheckSharesColumns(main, newest);
  Change change;
  for (const Stretch stretch : stretches) {
    const auto so_far = WithChange(main.snapshot, std::make_shared<const Change>(change));
    std::optional<Change> step = ReplayOn(context.engine, *so_far, ChangesIn(main, stretch));
    if (!step) return false;
    change = Compose(*main.snapshot, std::move(change), *std::move(step)).change;
  }
  CheckNotNull(context, main, WithChange(main.snapshot, std::make_shared<const Change>(change)));
  change.operation =
      change.removed.empty() && change.deleted.empty() ? Operation::kAppend : Operation::kOverwrite;
  change.edit = RefsOf(main).RequireVersion(newest);
  // Any rival may be the same replay, so after one all is worked out anew.
  change.read = Predicate();
  change.summary = std::move(notes);
  change.summary[kSourceVersionKey] = IdText(newest);
  CommitChange(context, main, std::move(change));
  return true;
}

// What `line` has and the main branch lacks, oldest stretch first.
std::vector<Stretch> MissingOf(const std::vector<const VersionInfo*>& line, const Holdings& held,
                               const std::string& branch) {
  auto end = std::ranges::find_if(
      line, [&](const VersionInfo* version) { return held.with_ancestors.contains(version->id); });
  if (end == line.end()) {
    // A branch of a table with no versions starts with an empty one.
    --end;
    if (!held.is_whole || (*end)->parent || NoteOf(**end, "total-data-files") != "0") {
      throw Refusal(
          fmt::format("the branch '{}' and main have no common ancestor among the kept versions", branch),
          "copy its rows with INSERT or MERGE INTO, or move main with set_current_snapshot");
    }
  }
  const auto is_picked = [&](const VersionInfo* version) { return held.alone.contains(version->id); };
  std::vector<Stretch> stretches;
  for (auto first = std::find_if_not(line.begin(), end, is_picked); first != end;) {
    const auto last = std::find_if(first, end, is_picked);
    stretches.emplace(stretches.begin(), first, last);
    first = std::find_if_not(last, end, is_picked);
  }
  return stretches;
}

// Whether the main branch has, since the parent of `source`, added no file to a partition that `source`
// wrote.
bool HasLeftPartitionsAlone(const OpenTable& main, const VersionInfo& source) {
  const VersionInfo* const only = &source;
  const Difference theirs = ChangesIn(main, {&only, 1});
  const std::optional<Difference> ours =
      main.table->Diff(*RefsOf(main).RowsOf(*main.snapshot, source.parent), *main.snapshot);
  return ours && std::ranges::none_of(ours->added, [&](const ScanTask& our) {
           return std::ranges::any_of(theirs.added, [&](const ScanTask& their) {
             return our.file.spec_id != their.file.spec_id || our.file.partition == their.file.partition;
           });
         });
}

// Spark's rule. Any other version was worked out from rows that the main branch may since have changed.
void CheckPickable(const OpenTable& main, const VersionInfo& source) {
  const std::string refusal = fmt::format("cannot cherry-pick version {}: ", IdText(source.id));
  if (NoteOf(source, kReplacesPartitionsKey) != "true") {
    if (source.operation == "append") return;
    throw Refusal(refusal + "it is not an append, an overwrite of whole partitions or a fast-forward",
                  "run its statement again on main, or use ALTER TABLE ... MERGE BRANCH");
  }
  if (!HasLeftPartitionsAlone(main, source))
    throw Refusal(refusal + "main has changed a partition that it overwrites",
                  "run its statement again on main");
}

}  // namespace

void Run(Context& context, const sql::MergeBranch& merge) {
  const OpenTable main = ResolveMain(context, merge.table);
  const VersionId head = RequireRef(main, merge.branch, RefKind::kBranch).version;
  const std::optional<VersionId> main_head = main.snapshot->Version();
  const Ancestry ancestry(main);
  ancestry.Require(head);
  if (head != main_head && (!main_head || ancestry.IsAncestor(*main_head, head))) {
    MoveBranch(context, main, kMainRef, head);
    context.sink.Outcome(fmt::format("fast-forwarded {} to branch '{}'", main.label, merge.branch));
    return;
  }
  const std::vector<const VersionInfo*> line = ancestry.LineOf(head);
  const std::vector<Stretch> missing = MissingOf(line, Holdings(ancestry, main_head), merge.branch);
  if (missing.empty()) {
    context.sink.Outcome(fmt::format("{} already has all of branch '{}'", main.label, merge.branch));
    return;
  }
  if (!Replay(context, main, missing, {{kMergedVersionKey, IdText(head)}})) {
    throw Refusal(
        fmt::format("conflict: the branch '{}' and main have changed the same files of {}", merge.branch,
                    main.label),
        "nothing was changed; start the branch anew with REPLACE BRANCH, and run its statements again");
  }
  context.sink.Outcome(fmt::format("merged branch '{}' into {}", merge.branch, main.label));
}

VersionId CherryPick(Context& context, const OpenTable& main, const Ancestry& ancestry,
                     const VersionInfo& source) {
  const Holdings held(ancestry, main.snapshot->Version());
  const std::string staged_id = NoteOf(source, kStagedIdKey);
  if (!staged_id.empty() && held.staged_ids.contains(staged_id))
    throw Refusal(fmt::format("the changes with the id '{}' are already published", staged_id));
  if (held.with_ancestors.contains(source.id) || held.alone.contains(source.id)) {
    throw Refusal(fmt::format("cannot cherry-pick version {}: main already has it, as an ancestor or a copy",
                              IdText(source.id)));
  }
  if (source.parent == main.snapshot->Version()) {
    MoveBranch(context, main, kMainRef, source.id);
    return source.id;
  }
  CheckPickable(main, source);
  const VersionInfo* const only = &source;
  if (!Replay(context, main, {Stretch(&only, 1)},
              staged_id.empty() ? Properties() : Properties{{kPublishedIdKey, staged_id}})) {
    throw Refusal(fmt::format("conflict: version {} and main have changed the same files of {}",
                              IdText(source.id), main.label),
                  "nothing was changed; run its statement again on main");
  }
  // Another commit may have followed already.
  const std::vector<VersionInfo> history = main.table->History();
  for (const VersionInfo& version : std::views::reverse(history)) {
    if (NoteOf(version, kSourceVersionKey) == IdText(source.id)) return version.id;
  }
  return main.table->Latest()->Version().value();
}

}  // namespace lochan::commands
