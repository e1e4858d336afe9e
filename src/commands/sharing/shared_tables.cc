// Adding tables to a share, and taking them out.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/history/table_changes.h"
#include "commands/sharing/shape.h"
#include "commands/sharing/sharing.h"
#include "commands/sharing/versions.h"

namespace lochan::commands {
namespace {

using governance::Filed;
using governance::SharedTable;

Subject SubjectToShare(Context& context, const OpenTable& table) {
  std::optional<Subject> subject = table.name ? context.catalog.Examine(*table.name) : std::nullopt;
  if (!subject || subject->is_attached || table.is_selected) {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("{} is not one of the lake's own tables", table.label),
                 .next = "register it, or copy its rows with CREATE TABLE ... AS SELECT"});
  }
  if (!KeepsChanges(table)) {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("{} is a folder of plain files, which has no versions", table.label),
                 .next = "CONVERT TO DELTA makes it a table, in place"});
  }
  governance::RequireShareable(context.gate.Own(), *subject, table.label);
  return *std::move(subject);
}

TableName AliasOf(const sql::ShareTable& add, const TableName& source) {
  if (!add.alias) return source;
  const std::vector<std::string>& parts = add.alias->parts;
  if (parts.size() > 2) throw Error(ErrorCode::kInvalid, {.what = "AS takes schema.name, or a name alone"});
  return {parts.size() == 2 ? parts.front() : source.space, parts.back()};
}

Error NotInShare(const std::string& share, const sql::Name& table) {
  return {ErrorCode::kNotFound,
          {.what = fmt::format("share {} has no table {}", DisplayName(share), fmt::join(table.parts, ".")),
           .next = fmt::format("SHOW ALL IN SHARE {} lists those that it has", DisplayName(share))}};
}

Error NamesTwoTables(const std::string& share, const TableName& name, const TableName& alias) {
  return {ErrorCode::kInvalid,
          {.what = fmt::format("share {0} has the table {1} as {2}, and another table as {1}",
                               DisplayName(share), name.ToString(), alias.ToString()),
           .next = fmt::format("write REVOKE SELECT ON TABLE ... FROM SHARE {0}, with the shared_object that "
                               "SHOW ALL IN SHARE {0} gives",
                               DisplayName(share))}};
}

SharedTable FileInShare(Context& context, Drawers& drawers, const sql::ShareTable& add,
                        const Subject& subject) {
  RequireShare(context, drawers, add.share);
  const std::vector<SharedTable> held = Filed<SharedTable>::Under(drawers, add.share);
  const auto known = std::ranges::find_if(
      held, [&](const SharedTable& one) { return std::ranges::count(one.uuids, subject.uuid) > 0; });
  if (known == held.end() && add.must_exist) throw NotInShare(add.share, add.table);
  SharedTable shared{.share = add.share, .added_ms = context.services.clock.NowMs()};
  if (known != held.end()) {
    shared = *known;
    Filed<SharedTable>::Remove(drawers, shared);
  }
  if (known == held.end() || add.alias) shared.alias = AliasOf(add, subject.entry.name);
  CheckSharingName(shared.alias.space, "shared table's schema");
  CheckSharingName(shared.alias.name, "shared table");
  if (Filed<SharedTable>::Find(drawers, add.share, SharedTable::NameOf(shared.alias))) {
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("share {} already has another table as {}", DisplayName(add.share),
                                     shared.alias.ToString()),
                 .next = "name this one with AS schema.name"});
  }
  shared.source = subject.entry.name;
  shared.uuids = {subject.uuid};
  shared.sharer = context.gate.Own().User();
  shared.with_history = add.with_history.value_or(shared.with_history);
  shared.comment = add.comment.value_or(shared.comment);
  Filed<SharedTable>::Put(drawers, shared);
  return shared;
}

// Its files may change, so this is no reason to refuse.
void WarnIfUnreadable(Context& context, const OpenTable& table, const Subject& subject, bool with_history) {
  try {
    FileCheck check(context.gate.Own(), subject);
    Surveyor surveyor(context.services.store, context.cancellation);
    ShapeOf(*table.snapshot, *surveyor.Of(*table.snapshot, check), with_history);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kUnsupported && error.Code() != ErrorCode::kDenied) throw;
    context.sink.Warning(fmt::format("recipients cannot read {} as it is now: {}; {}", table.label,
                                     error.Text().what, error.Text().next));
  }
}

}  // namespace

void Run(Context& context, const sql::ShareTable& add) {
  governance::ReadCards(context.catalog,
                        [&](const Drawers& drawers) { return RequireShare(context, drawers, add.share); });
  const OpenTable table = context.resolver.ResolveTable(add.table, Privilege::kOwn);
  const Subject subject = SubjectToShare(context, table);
  // A server that is read-only counts from here.
  const SharedVersions versions(context.catalog, table.table, table.label, Numbering::kStored);
  SharedTable shared;
  EditSharing(context, [&](Drawers& drawers) { shared = FileInShare(context, drawers, add, subject); });
  WarnIfUnreadable(context, table, subject, shared.with_history);
  context.sink.Outcome(fmt::format("share {} has {}, {} its history", DisplayName(add.share),
                                   shared.alias.ToString(), shared.with_history ? "with" : "without"));
}

// The table's owner may take it out of another's share.
void Run(Context& context, const sql::UnshareTable& remove) {
  const TableName name = context.resolver.Qualify(remove.table);
  std::optional<Subject> subject;
  try {
    subject = context.catalog.Examine(name);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a table that no longer opens can be taken out.
  }
  const auto is_it = [&](const SharedTable& one) {
    return subject && std::ranges::count(one.uuids, subject->uuid) > 0;
  };
  EditSharing(context, [&](Drawers& drawers) {
    const std::vector<SharedTable> held = Filed<SharedTable>::Under(drawers, remove.share);
    const auto by_alias = std::ranges::find(held, SharedTable::NameOf(name), [](const SharedTable& one) {
      return SharedTable::NameOf(one.alias);
    });
    const auto by_uuid = std::ranges::find_if(held, is_it);
    const auto found = by_uuid == held.end() ? by_alias : by_uuid;
    const bool is_ambiguous = !remove.prefers_lake && by_alias != held.end() && by_alias != found;
    if (by_uuid == held.end() || is_ambiguous || !context.gate.Own().Owns(*subject))
      RequireShare(context, drawers, remove.share);
    if (found == held.end()) throw NotInShare(remove.share, remove.table);
    if (is_ambiguous) throw NamesTwoTables(remove.share, name, found->alias);
    context.gate.NoteObject(found->source.ToString());
    Filed<SharedTable>::Remove(drawers, *found);
  });
  context.sink.Outcome(fmt::format("removed {} from share {}", name.ToString(), DisplayName(remove.share)));
}

}  // namespace lochan::commands
