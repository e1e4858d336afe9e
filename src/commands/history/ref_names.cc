#include "commands/history/ref_names.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "commands/history/ancestry.h"
#include "table/pending.h"

namespace lochan::commands {
namespace {

using Kind = sql::Selector::Kind;

const Snapshot& StateOf(const OpenTable& table) { return CommittedPart(*table.snapshot); }

OpenTable Relabelled(OpenTable table, const std::string& suffix, std::shared_ptr<const Snapshot> snapshot) {
  table.label += "." + DisplayName(suffix);
  table.snapshot = std::move(snapshot);
  return table;
}

OpenTable SelectedBranch(const OpenTable& table, const std::string& branch, Privilege privilege,
                         const Audit& session) {
  const HasRefs& refs = RefsOf(table);
  const Audit audit = refs.AllowsAudits(StateOf(table)) ? session : Audit();
  if (branch == audit.branch.value_or(kMainRef)) return table;
  if (branch != kMainRef) RequireRef(table, branch, RefKind::kBranch);
  if (audit.branch && !OnlyReads(privilege)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("cannot write to the branch '{}' while spark.wap.branch is '{}'", branch,
                                     *audit.branch),
                 .next = "RESET spark.wap.branch, or name the table alone"});
  }
  return Relabelled(table, "branch_" + branch, refs.OnBranch(StateOf(table), {branch, audit.staged_id}));
}

OpenTable SelectedVersion(const OpenTable& table, const sql::Selector& selector) {
  if (selector.kind == Kind::kTag) {
    const Ref tag = RequireRef(table, selector.value, RefKind::kTag);
    return Relabelled(table, "tag_" + selector.value, table.table->AtVersion(tag.version));
  }
  const std::optional<VersionId> number = ReadVersion(selector.value);
  if (!number)
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("'{}' is not a whole number", selector.value)});
  if (selector.kind == Kind::kVersion)
    return Relabelled(table, "snapshot_id_" + selector.value, table.table->AtVersion(*number));
  return Relabelled(table, "at_timestamp_" + selector.value, table.table->AtTime(fmt::underlying(*number)));
}

}  // namespace

std::string_view WordFor(RefKind kind) { return kind == RefKind::kBranch ? "branch" : "tag"; }

bool HasBranches(const OpenTable& table) {
  return dynamic_cast<const HasRefs*>(table.table.get()) != nullptr;
}

const HasRefs& RefsOf(const OpenTable& table) {
  if (const auto* refs = dynamic_cast<const HasRefs*>(table.table.get())) return *refs;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("{} is a {} table, and that format has no branches or tags", table.label,
                                   table.table->GetFormat().Name()),
               .next = "use its version numbers, or copy it to a table USING ICEBERG"});
}

std::optional<Ref> FindRef(const OpenTable& table, const std::string& name, std::optional<RefKind> kind) {
  const std::optional<Ref> ref = RefsOf(table).FindRef(StateOf(table), name);
  if (!ref || !kind || ref->kind == *kind) return ref;
  throw Error(ErrorCode::kInvalid, {.what = fmt::format("'{}' is a {} of {}, not a {}", name,
                                                        WordFor(ref->kind), table.label, WordFor(*kind))});
}

Ref RequireRef(const OpenTable& table, const std::string& name, std::optional<RefKind> kind) {
  if (const std::optional<Ref> ref = FindRef(table, name, kind)) return *ref;
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format("the {} '{}' of {} does not exist",
                                   kind ? WordFor(*kind) : "branch or tag", name, table.label),
               .next = fmt::format("{}.refs lists those that do; letter case counts", table.label)});
}

std::shared_ptr<const Snapshot> SnapshotOfRef(const OpenTable& table, const std::string& name) {
  if (name != kMainRef) {
    const Ref ref = RequireRef(table, name);
    if (ref.kind == RefKind::kTag) return table.table->AtVersion(ref.version);
  }
  return RefsOf(table).OnBranch(StateOf(table), {name});
}

std::shared_ptr<const Snapshot> UnderAudit(const Table& table, std::shared_ptr<const Snapshot> main,
                                           const Audit& audit) {
  const auto* refs = dynamic_cast<const HasRefs*>(&table);
  if ((!audit.branch && !audit.staged_id) || refs == nullptr || !refs->AllowsAudits(*main)) return main;
  if (audit.branch && audit.staged_id) {
    throw Error(ErrorCode::kInvalid,
                {.what = "spark.wap.branch and spark.wap.id are both set", .next = "RESET one of them"});
  }
  return refs->OnBranch(*main, {audit.branch.value_or(kMainRef), audit.staged_id});
}

OpenTable Selected(const OpenTable& table, const sql::Selector& selector, Privilege privilege,
                   const Audit& audit) {
  if (selector.kind == Kind::kBranch) return SelectedBranch(table, selector.value, privilege, audit);
  OpenTable version = SelectedVersion(table, selector);
  if (OnlyReads(privilege)) return version;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} is a {}, which cannot be written", version.label,
                                   selector.kind == Kind::kTag ? "tag" : "past version"),
               .next = "write to a branch; ALTER TABLE ... CREATE BRANCH b AS OF VERSION starts one there"});
}

}  // namespace lochan::commands
