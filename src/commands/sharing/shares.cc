// Making, changing and dropping shares, and what recipients have in common with them.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/overloaded.h"
#include "base/utf8.h"
#include "commands/access/access.h"
#include "commands/sharing/sharing.h"

namespace lochan::commands {
namespace {

using governance::Filed;
using governance::Recipient;
using governance::RecipientToken;
using governance::Share;
using governance::SharedTable;
using governance::ShareGrant;

constexpr std::size_t kMaxSharingNameBytes = 255;

std::string_view KindOf(const sql::ShareOrRecipient& one) { return one.is_share ? "share" : "recipient"; }

template <typename Kind>
Kind RequireOwned(const Context& context, const Drawers& drawers, const sql::ShareOrRecipient& wanted) {
  std::optional<Kind> found = Filed<Kind>::Find(drawers, wanted.name);
  const std::string label = fmt::format("{} {}", KindOf(wanted), DisplayName(wanted.name));
  if (found && ActsFor(context, found->owner)) {
    context.gate.NoteObject(label);
    return *std::move(found);
  }
  if (found) context.gate.NoteHidden(label);
  throw Error(ErrorCode::kNotFound,
              {.what = label + " does not exist",
               .next = fmt::format("SHOW {}S lists those that do", ToUpper(KindOf(wanted)))});
}

// Makes the cards that name `from` name `to`. Without that, it removes them.
template <typename Kind>
void Repoint(Drawers& drawers, std::string Kind::* member, const std::string& from,
             const std::optional<std::string>& to) {
  for (Kind& one : Filed<Kind>::All(drawers)) {
    if (one.*member != from) continue;
    Filed<Kind>::Remove(drawers, one);
    if (!to) continue;
    one.*member = *to;
    Filed<Kind>::Put(drawers, one);
  }
}

void RenameOrRemove(Drawers& drawers, const sql::ShareOrRecipient& of, const std::optional<std::string>& to) {
  if (of.is_share) {
    Repoint(drawers, &Share::name, of.name, to);
    Repoint(drawers, &SharedTable::share, of.name, to);
    Repoint(drawers, &ShareGrant::share, of.name, to);
  } else {
    Repoint(drawers, &Recipient::name, of.name, to);
    Repoint(drawers, &RecipientToken::recipient, of.name, to);
    Repoint(drawers, &ShareGrant::recipient, of.name, to);
  }
}

Error NameIsTaken(std::string_view kind, const std::string& name) {
  return {ErrorCode::kAlreadyExists, {.what = fmt::format("{} {} already exists", kind, DisplayName(name))}};
}

template <typename Kind>
void AlterOwned(const Context& context, Drawers& drawers, const sql::AlterSharing& alter) {
  auto one = RequireOwned<Kind>(context, drawers, alter.of);
  if (alter.owner) one.owner = alter.owner->name;
  if (alter.comment) one.comment = *alter.comment;
  if constexpr (std::is_same_v<Kind, Recipient>) {
    if (alter.endpoint) one.endpoint = CheckedEndpoint(*alter.endpoint);
  }
  Filed<Kind>::Put(drawers, one);
  if (!alter.new_name) return;
  CheckSharingName(*alter.new_name, KindOf(alter.of));
  if (Filed<Kind>::Find(drawers, *alter.new_name)) throw NameIsTaken(KindOf(alter.of), *alter.new_name);
  RenameOrRemove(drawers, alter.of, alter.new_name);
}

template <typename Kind>
bool DropOwned(const Context& context, Drawers& drawers, const sql::DropSharing& drop) {
  const std::optional<Kind> found = Filed<Kind>::Find(drawers, drop.of.name);
  if (drop.if_exists && !(found && ActsFor(context, found->owner))) return false;
  RequireOwned<Kind>(context, drawers, drop.of);
  RenameOrRemove(drawers, drop.of, std::nullopt);
  return true;
}

void MakeShare(Context& context, const sql::CreateShare& create) {
  context.gate.Own().RequireAdmin("making a share");
  CheckSharingName(create.name, "share");
  bool is_new = false;
  EditSharing(context, [&](Drawers& drawers) {
    is_new = !Filed<Share>::Find(drawers, create.name);
    if (!is_new && !create.if_not_exists) throw NameIsTaken("share", create.name);
    if (!is_new) return;
    Filed<Share>::Put(drawers, {create.name, context.services.ids.NewUuid(), context.gate.Own().User(),
                                create.comment, context.services.clock.NowMs()});
  });
  if (is_new) context.sink.Outcome("created share " + DisplayName(create.name));
}

void AlterEither(Context& context, const sql::AlterSharing& alter) {
  if (alter.owner) {
    governance::Rulebook rules{.parties = context.gate.Own().Rules().parties};
    RequireParty(rules, *alter.owner);
  }
  EditSharing(context, [&](Drawers& drawers) {
    (alter.of.is_share ? AlterOwned<Share> : AlterOwned<Recipient>)(context, drawers, alter);
  });
  context.sink.Outcome(fmt::format("altered {} {}", KindOf(alter.of), DisplayName(alter.of.name)));
}

void DropEither(Context& context, const sql::DropSharing& drop) {
  bool was_there = false;
  EditSharing(context, [&](Drawers& drawers) {
    was_there = (drop.of.is_share ? DropOwned<Share> : DropOwned<Recipient>)(context, drawers, drop);
  });
  if (!was_there) return;
  context.sink.Outcome(fmt::format("dropped {} {}", KindOf(drop.of), DisplayName(drop.of.name)));
}

// Either owner may end it, but it takes both to begin.
void GrantOrRevokeShare(Context& context, const sql::GrantShare& grant) {
  EditSharing(context, [&](Drawers& drawers) {
    const ShareGrant card{grant.recipient, grant.share};
    const bool exists = Filed<ShareGrant>::Find(drawers, grant.recipient, grant.share).has_value();
    const auto recipient = Filed<Recipient>::Find(drawers, grant.recipient);
    const bool is_ending = grant.revokes && exists;
    if (!is_ending || !recipient || !ActsFor(context, recipient->owner))
      RequireShare(context, drawers, grant.share);
    if (is_ending) return Filed<ShareGrant>::Remove(drawers, card);
    RequireRecipient(context, drawers, grant.recipient);
    if (!grant.revokes) Filed<ShareGrant>::Put(drawers, card);
  });
  context.sink.Outcome(grant.revokes ? "revoked" : "granted");
}

}  // namespace

bool ActsFor(const Context& context, const std::string& owner) {
  return context.gate.Own().IsAdmin() || context.gate.Own().Names().contains(owner);
}

Share RequireShare(const Context& context, const Drawers& drawers, const std::string& name) {
  return RequireOwned<Share>(context, drawers, {name, true});
}

Recipient RequireRecipient(const Context& context, const Drawers& drawers, const std::string& name) {
  return RequireOwned<Recipient>(context, drawers, {name, false});
}

void EditSharing(Context& context, const std::function<void(Drawers&)>& edit) {
  context.resolver.Require(Privilege::kModify);
  context.catalog.GetLedger().Cards().Edit(edit);
}

// Beyond the protocol's own list: its clients put names into URLs as they are.
void CheckSharingName(const std::string& name, std::string_view kind) {
  const auto is_banned = [](unsigned char c) {
    return c <= ' ' || c == 0x7F || std::ranges::count(std::string_view("/.#?%\\"), c) > 0;
  };
  if (!name.empty() && name.size() <= kMaxSharingNameBytes && IsUtf8(name) &&
      std::ranges::none_of(name, is_banned))
    return;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("the name of a {} is 1 to 255 bytes of UTF-8, with no space, control "
                                   "character or any of / . # ? % \\",
                                   kind),
               .next = kind.starts_with("shared") ? "give it another with AS schema.name" : ""});
}

void Run(Context& context, const sql::SharingStatement& statement) {
  std::visit(Overloaded{[&](const sql::CreateShare& create) { MakeShare(context, create); },
                        [&](const sql::AlterSharing& alter) { AlterEither(context, alter); },
                        [&](const sql::DropSharing& drop) { DropEither(context, drop); },
                        [&](const sql::GrantShare& grant) { GrantOrRevokeShare(context, grant); },
                        [&](const auto& other) { Run(context, other); }},
             statement.kind);
}

}  // namespace lochan::commands
