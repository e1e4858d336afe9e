// Users, roles and tokens.
#include <fmt/format.h>

#include <algorithm>

#include "base/utf8.h"
#include "commands/access/access.h"
#include "commands/listing.h"
#include "governance/shares.h"
#include "governance/subjects.h"

namespace lochan::commands {
namespace {

using governance::Rulebook;

constexpr std::size_t kMaxNameBytes = 255;

std::string_view WordFor(std::optional<bool> is_role) {
  if (!is_role) return "user or role";
  return *is_role ? "role" : "user";
}

void RequireAdmin(Context& context, std::string_view doing) {
  context.resolver.Require(Privilege::kModify);
  context.gate.Own().RequireAdmin(doing);
}

// A view that had no owner would run with the rights of the lake's.
void RequireNoProperty(const Rulebook& rules, const std::string& party, const std::vector<Subject>& subjects,
                       const std::vector<std::string>& spaces) {
  const auto refuse = [&](std::string_view kind, const std::string& name) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} owns {}", DisplayName(party), name),
                 .next = fmt::format("drop that, or hand it over with ALTER {} {} OWNER TO", kind, name)});
  };
  for (const Subject& subject : subjects) {
    if (rules.TermsOf(governance::TableWith(subject.uuid)).owner == party)
      refuse(subject.entry.IsView() ? "VIEW" : "TABLE", subject.entry.name.ToString());
  }
  for (const std::string& space : spaces) {
    if (rules.TermsOf(governance::SchemaNamed(space)).owner == party) refuse("SCHEMA", DisplayName(space));
  }
}

// What it still owns does not open, or does not exist. A namesake must not inherit that.
void Remove(Rulebook& rules, const std::string& party) {
  rules.parties.erase(party);
  for (auto& [name, other] : rules.parties) other.roles.erase(party);
  std::erase_if(rules.tokens, [&](const auto& token) { return token.second.user == party; });
  for (auto& [securable, terms] : rules.terms) {
    std::erase_if(terms.grants, [&](const governance::Grant& grant) { return grant.grantee == party; });
    if (terms.owner == party) terms.owner = "(dropped)";
  }
}

void RequireNotBuiltIn(const std::string& party) {
  if (governance::IsBuiltIn(party))
    throw Error(ErrorCode::kInvalid, {.what = party + " is built in, and cannot be changed"});
}

}  // namespace

governance::Party& RequireParty(Rulebook& rules, const sql::Party& party) {
  const auto found = rules.parties.find(party.name);
  if (found == rules.parties.end()) {
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("{} {} does not exist", WordFor(party.is_role), DisplayName(party.name)),
                 .next = "SHOW USERS and SHOW ROLES list those that do"});
  }
  if (party.is_role.value_or(found->second.is_role) == found->second.is_role) return found->second;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} is a {}, not a {}", DisplayName(party.name),
                                   WordFor(found->second.is_role), WordFor(party.is_role))});
}

void Run(Context& context, const sql::CreateParty& create) {
  const auto& [name, is_role] = create.party;
  RequireAdmin(context, "making a user or a role");
  if (name.empty() || name.size() > kMaxNameBytes || !IsUtf8(name) ||
      name.find_first_of(std::string_view("\0:()", 4)) != std::string::npos) {
    throw Error(ErrorCode::kInvalid,
                {.what = "the name of a user or role is 1 to 255 bytes of UTF-8, with no colon or brackets"});
  }
  context.gate.Edit([&](Rulebook& rules) {
    const auto [found, is_new] = rules.parties.try_emplace(name, governance::Party{is_role.value()});
    if (is_new || (create.if_not_exists && found->second.is_role == is_role)) return;
    throw Error(
        ErrorCode::kAlreadyExists,
        {.what = fmt::format("{} {} already exists", WordFor(found->second.is_role), DisplayName(name))});
  });
  context.sink.Outcome(fmt::format("created {} {}", WordFor(is_role), DisplayName(name)));
}

void Run(Context& context, const sql::DropParty& drop) {
  const std::string& name = drop.party.name;
  RequireAdmin(context, "dropping a user or a role");
  RequireNotBuiltIn(name);
  const Rulebook& known = context.gate.Own().Rules();
  if (drop.if_exists && !known.parties.contains(name)) return;
  governance::RequireNoSharing(context.catalog, name);
  if (std::ranges::any_of(known.terms, [&](const auto& terms) { return terms.second.owner == name; }))
    RequireNoProperty(known, name, governance::AllSubjects(context.catalog),
                      context.catalog.ListNamespaces());
  context.gate.Edit([&](Rulebook& rules) {
    RequireParty(rules, drop.party);
    Remove(rules, name);
  });
  context.sink.Outcome(fmt::format("dropped {} {}", WordFor(drop.party.is_role), DisplayName(name)));
}

void Run(Context& context, const sql::GrantRoles& grant) {
  RequireAdmin(context, "granting or revoking a role");
  context.gate.Edit([&](Rulebook& rules) {
    for (const std::string& role : grant.roles) {
      RequireParty(rules, {role, true});
      if (role == governance::kPublicRole)
        throw Error(ErrorCode::kInvalid, {.what = "every user holds the role public"});
      for (const sql::Party& member : grant.members) {
        std::set<std::string>& roles = RequireParty(rules, member).roles;
        RequireNotBuiltIn(member.name);
        if (grant.revokes) {
          roles.erase(role);
        } else if (rules.NamesOf(role).contains(member.name)) {
          throw Error(ErrorCode::kInvalid,
                      {.what = fmt::format("the role {} would hold itself", DisplayName(role))});
        } else {
          roles.insert(role);
        }
      }
    }
  });
  context.sink.Outcome(grant.revokes ? "revoked" : "granted");
}

// Not even for oneself, or no token would ever need to expire.
void Run(Context& context, const sql::CreateToken& create) {
  RequireAdmin(context, "making a token");
  std::string token;
  context.gate.Edit([&](Rulebook& rules) {
    RequireParty(rules, {create.user, false});
    token = governance::AddToken(rules, create.user, context.services.clock.NowMs(),
                                 create.life_ms.value_or(governance::kUsualTokenLifeMs));
  });
  context.engine.Query("SELECT * FROM " + context.engine.Lend(Listing({Column("token", TypeKind::kString)},
                                                                      {Row{Cell{token}}})),
                       context.sink);
}

void Run(Context& context, const sql::DropToken& drop) {
  context.resolver.Require(Privilege::kModify);
  const governance::Warden warden = context.gate.Own();
  context.gate.Edit([&](Rulebook& rules) {
    const auto found = rules.tokens.find(drop.id);
    if (found == rules.tokens.end() || (!warden.IsAdmin() && found->second.user != warden.User())) {
      throw Error(ErrorCode::kNotFound,
                  {.what = "no token has this name", .next = "SHOW TOKENS lists them by name"});
    }
    rules.tokens.erase(found);
  });
  context.sink.Outcome("dropped token " + drop.id);
}

}  // namespace lochan::commands
