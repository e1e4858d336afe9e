// What SHOW tells of shares and recipients.
#include <algorithm>

#include "commands/listing.h"
#include "commands/sharing/sharing.h"

namespace lochan::commands {
namespace {

using governance::Filed;
using governance::ReadCards;
using NameTest = std::function<bool(const std::string&)>;

engine::ListedRelation ShareRows(const Context& context, const Drawers& drawers, const NameTest& is_wanted) {
  using enum TypeKind;
  std::vector<Row> rows;
  for (const governance::Share& share : Filed<governance::Share>::All(drawers)) {
    if (!is_wanted(share.name) || !ActsFor(context, share.owner)) continue;
    rows.push_back({{share.name}, {share.owner}, InstantCell(share.created_ms), NullIfEmpty(share.comment)});
  }
  return Listing({Column("name", kString), Column("owner", kString), Column("created_at", kTimestampTz),
                  Column("comment", kString)},
                 std::move(rows));
}

engine::ListedRelation RecipientRows(const Context& context, const Drawers& drawers,
                                     const NameTest& is_wanted) {
  using enum TypeKind;
  std::map<std::string, std::int64_t> ends_ms;
  for (const governance::RecipientToken& token : Filed<governance::RecipientToken>::All(drawers))
    ends_ms[token.recipient] = std::max(ends_ms[token.recipient], token.expires_ms);
  std::vector<Row> rows;
  for (const governance::Recipient& one : Filed<governance::Recipient>::All(drawers)) {
    if (!is_wanted(one.name) || !ActsFor(context, one.owner)) continue;
    rows.push_back({{one.name},
                    {one.owner},
                    InstantCell(one.created_ms),
                    NullIfEmpty(one.endpoint),
                    ends_ms.contains(one.name) ? InstantCell(ends_ms.at(one.name)) : Cell{},
                    NullIfEmpty(one.comment)});
  }
  return Listing(
      {Column("name", kString), Column("owner", kString), Column("created_at", kTimestampTz),
       Column("endpoint", kString), Column("token_expires_at", kTimestampTz), Column("comment", kString)},
      std::move(rows));
}

engine::ListedRelation ShareGrantRows(const Context& context, const Drawers& drawers, const sql::Show& show) {
  using enum TypeKind;
  const std::string name = show.argument ? RequireRecipient(context, drawers, *show.argument).name
                                         : RequireShare(context, drawers, show.name.parts.front()).name;
  std::vector<Row> rows;
  for (const governance::ShareGrant& grant : Filed<governance::ShareGrant>::All(drawers)) {
    if ((show.argument ? grant.recipient : grant.share) == name)
      rows.push_back({{grant.share}, {grant.recipient}, {std::string("SELECT")}});
  }
  return Listing({Column("share", kString), Column("recipient", kString), Column("privilege", kString)},
                 std::move(rows));
}

engine::ListedRelation SharedTableRows(Context& context, const std::string& share) {
  using enum TypeKind;
  const auto tables = ReadCards(context.catalog, [&](const Drawers& drawers) {
    return Filed<governance::SharedTable>::Under(drawers, RequireShare(context, drawers, share).name);
  });
  std::vector<Row> rows;
  rows.reserve(tables.size());
  for (const governance::SharedTable& table : tables) {
    const std::optional<Subject> source = governance::FindSource(context.catalog, table);
    const bool is_seen = source && context.gate.Own().Sees(*source);
    rows.push_back({{table.alias.ToString()},
                    {std::string("TABLE")},
                    is_seen ? Cell{source->entry.name.ToString()} : Cell{},
                    {table.with_history},
                    InstantCell(table.added_ms),
                    {table.sharer},
                    NullIfEmpty(table.comment)});
  }
  return Listing({Column("name", kString), Column("type", kString), Column("shared_object", kString),
                  Column("with_history", kBoolean), Column("added_at", kTimestampTz),
                  Column("added_by", kString), Column("comment", kString)},
                 std::move(rows));
}

}  // namespace

engine::ListedRelation ListSharing(Context& context, const sql::Show& show, const NameTest& matches) {
  using enum sql::Show::Kind;
  if (show.kind == kShare) return SharedTableRows(context, show.name.parts.front());
  return ReadCards(context.catalog, [&](const Drawers& drawers) {
    if (show.kind == kShareGrants) return ShareGrantRows(context, drawers, show);
    const auto rows_of = show.kind == kShares ? ShareRows : RecipientRows;
    if (show.name.parts.empty()) return rows_of(context, drawers, matches);
    const std::string& given = show.name.parts.front();
    const std::string name = show.kind == kShares ? RequireShare(context, drawers, given).name
                                                  : RequireRecipient(context, drawers, given).name;
    return rows_of(context, drawers, [&](const std::string& other) { return other == name; });
  });
}

}  // namespace lochan::commands
