#include "commands/procedures/versions.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "commands/history/branches.h"
#include "commands/history/merge_branch.h"
#include "commands/history/ref_names.h"
#include "commands/history/restore.h"
#include "commands/listing.h"

namespace lochan::commands {
namespace {

Cell IdCell(std::optional<VersionId> version) { return version ? Cell{fmt::underlying(*version)} : Cell{}; }
Field IdColumn(std::string name) { return Column(std::move(name), TypeKind::kLong); }

// A table with no branch to move is restored.
engine::ListedRelation MakeCurrent(Context& context, const OpenTable& main, VersionId version) {
  if (HasBranches(main)) {
    MoveBranch(context, main, kMainRef, version);
  } else {
    RestoreTo(context, main, *main.table->AtVersion(version));
    version = main.table->Latest()->Version().value();
  }
  return Listing({IdColumn("previous_snapshot_id"), IdColumn("current_snapshot_id")},
                 {{IdCell(main.snapshot->Version()), IdCell(version)}});
}

engine::ListedRelation Picked(Context& context, const OpenTable& main, const Ancestry& ancestry,
                              const VersionInfo& source) {
  return Listing({IdColumn("source_snapshot_id"), IdColumn("current_snapshot_id")},
                 {{IdCell(source.id), IdCell(CherryPick(context, main, ancestry, source))}});
}

}  // namespace

engine::ListedRelation RollbackToSnapshot(Context& context, const Arguments& arguments) {
  const OpenTable main = ResolveMain(context, arguments.TableName());
  const VersionId version{arguments.Long("snapshot_id").value()};
  if (HasBranches(main)) {
    const Ancestry ancestry(main);
    if (!ancestry.IsAncestor(ancestry.Require(version).id, main.snapshot->Version())) {
      throw Error(
          ErrorCode::kInvalid,
          {.what = fmt::format("cannot roll back to version {}: it is not an ancestor of the current one",
                               fmt::underlying(version)),
           .next = "set_current_snapshot and RESTORE go to any kept version"});
    }
  }
  return MakeCurrent(context, main, version);
}

engine::ListedRelation RollbackToTimestamp(Context& context, const Arguments& arguments) {
  const OpenTable main = ResolveMain(context, arguments.TableName());
  const std::int64_t time_ms = arguments.TimeMs("timestamp").value();
  if (!HasBranches(main)) return MakeCurrent(context, main, main.table->AtTime(time_ms)->Version().value());
  const Ancestry ancestry(main);
  for (const VersionInfo* version : ancestry.LineOf(main.snapshot->Version())) {
    if (version->committed_ms <= time_ms) return MakeCurrent(context, main, version->id);
  }
  throw Error(
      ErrorCode::kNotFound,
      {.what = fmt::format("cannot roll back {}: no ancestor of its current version is that old", main.label),
       .next = fmt::format("{}.history tells when each was made", main.label)});
}

engine::ListedRelation SetCurrentSnapshot(Context& context, const Arguments& arguments) {
  const OpenTable main = ResolveMain(context, arguments.TableName());
  const std::optional<std::int64_t> id = arguments.Long("snapshot_id");
  const std::optional<std::string> ref = arguments.String("ref");
  if (id.has_value() == ref.has_value())
    throw Error(ErrorCode::kInvalid,
                {.what = "set_current_snapshot needs either snapshot_id or ref, and not both"});
  return MakeCurrent(context, main, id ? VersionId{*id} : RequireRef(main, *ref).version);
}

engine::ListedRelation FastForward(Context& context, const Arguments& arguments) {
  const OpenTable main = ResolveMain(context, arguments.TableName());
  const std::string branch = arguments.String("branch").value();
  const std::string to = arguments.String("to").value();
  if (branch.empty()) throw Error(ErrorCode::kInvalid, {.what = "the argument branch may not be empty"});
  const VersionId target = RequireRef(main, to).version;
  const std::optional<Ref> before = FindRef(main, branch, RefKind::kBranch);
  if (before && !Ancestry(main).IsAncestor(before->version, target)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("cannot fast-forward: '{}' is not an ancestor of '{}'", branch, to),
                 .next = "ALTER TABLE ... MERGE BRANCH replays a branch's changes on main"});
  }
  MoveBranch(context, main, branch, target);
  return Listing(
      {Column("branch_updated", TypeKind::kString), IdColumn("previous_ref"), IdColumn("updated_ref")},
      {{Cell{branch}, before ? IdCell(before->version) : Cell{}, IdCell(target)}});
}

engine::ListedRelation CherrypickSnapshot(Context& context, const Arguments& arguments) {
  const OpenTable main = ResolveMain(context, arguments.TableName());
  RefsOf(main);
  const Ancestry ancestry(main);
  return Picked(context, main, ancestry, ancestry.Require(VersionId{arguments.Long("snapshot_id").value()}));
}

engine::ListedRelation PublishChanges(Context& context, const Arguments& arguments) {
  const OpenTable main = ResolveMain(context, arguments.TableName());
  RefsOf(main);
  const std::string id = arguments.String("wap_id").value();
  const Ancestry ancestry(main);
  const auto has_id = [&](const VersionInfo& version) {
    return !id.empty() && NoteOf(version, kStagedIdKey) == id;
  };
  const auto count = std::ranges::count_if(ancestry.All(), has_id);
  if (count == 1) return Picked(context, main, ancestry, *std::ranges::find_if(ancestry.All(), has_id));
  throw Error(
      count == 0 ? ErrorCode::kNotFound : ErrorCode::kInvalid,
      {.what = fmt::format("{} has {} staged with the id '{}'", main.label, Counted(count, "version"), id),
       .next = count == 0
                   ? "a write is staged while spark.wap.id is set, if the table's write.wap.enabled is true"
                   : "an id is published once: choose one with cherrypick_snapshot, or stage them again in "
                     "one transaction"});
}

engine::ListedRelation AncestorsOf(Context& context, const Arguments& arguments) {
  const OpenTable main = ResolveMain(context, arguments.TableName(), Privilege::kSelect);
  const Ancestry ancestry(main);
  const std::optional<std::int64_t> id = arguments.Long("snapshot_id");
  std::vector<Row> rows;
  for (const VersionInfo* version :
       ancestry.LineOf(id ? ancestry.Require(VersionId{*id}).id : main.snapshot->Version()))
    rows.push_back({IdCell(version->id), Cell{version->committed_ms}});
  return Listing({IdColumn("snapshot_id"), Column("timestamp", TypeKind::kLong)}, std::move(rows));
}

}  // namespace lochan::commands
