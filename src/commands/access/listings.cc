// What SHOW tells of users, grants and policies. One who is no admin sees only what concerns them.
#include <algorithm>

#include "commands/access/access.h"
#include "commands/listing.h"
#include "governance/subjects.h"

namespace lochan::commands {
namespace {

using engine::ListedRelation;
using governance::Terms;
using governance::Warden;
using Kind = sql::Show::Kind;
using enum TypeKind;

ListedRelation Parties(const Warden& warden, bool wants_roles) {
  std::vector<Row> rows;
  for (const auto& [name, party] : warden.Rules().parties) {
    if (party.is_role == wants_roles && (warden.IsAdmin() || warden.Names().contains(name)))
      rows.push_back({{name}, ListCell(party.roles)});
  }
  return Listing({Column("name", kString), ListColumn("roles", kString)}, std::move(rows));
}

ListedRelation Tokens(const Warden& warden) {
  std::vector<Row> rows;
  for (const auto& [id, token] : warden.Rules().tokens) {
    if (warden.IsAdmin() || token.user == warden.User())
      rows.push_back({{id}, {token.user}, InstantCell(token.created_ms), InstantCell(token.expires_ms)});
  }
  return Listing({Column("name", kString), Column("user_name", kString), Column("created_at", kTimestampTz),
                  Column("expires_at", kTimestampTz)},
                 std::move(rows));
}

ListedRelation Functions(const Warden& warden) {
  std::vector<Row> rows;
  for (const auto& [key, function] : warden.Rules().functions) {
    if (!warden.SeesNamespace(function.space)) continue;
    rows.push_back({{function.space},
                    {function.name},
                    ListCell(function.typed.parameters),
                    warden.IsAdmin() ? Cell{function.typed.body} : Cell{}});
  }
  return Listing({Column("namespace", kString), Column("name", kString), ListColumn("parameters", kString),
                  Column("body", kString)},
                 std::move(rows));
}

std::vector<Secured> Wanted(Context& context, const sql::Show& show) {
  if (show.on) return {ResolveSecured(context, *show.on, Privilege::kDescribe)};
  using enum governance::Securable::Kind;
  std::vector<Secured> all;
  for (const auto& [securable, terms] : context.gate.Own().Rules().terms) {
    if (securable.kind == kLake) all.push_back({securable, "catalog", "lochan"});
    if (securable.kind == kLocation) all.push_back({securable, "location", securable.key});
    if (securable.kind == kSchema && context.catalog.FindNamespace(securable.key))
      all.push_back({securable, "schema", DisplayName(securable.key)});
  }
  for (const Subject& subject : governance::AllSubjects(context.catalog))
    all.push_back(SecuredTable(subject));
  return all;
}

bool Owns(const Warden& warden, const Secured& secured) {
  if (secured.subject) return warden.Owns(*secured.subject);
  return secured.kind == "schema" ? warden.Owns(secured.securable.key) : warden.IsAdmin();
}

ListedRelation Grants(Context& context, const sql::Show& show) {
  const Warden& warden = context.gate.Own();
  const std::set<std::string> asked =
      show.argument ? warden.For(*show.argument).Names() : std::set<std::string>();
  std::vector<Row> rows;
  for (const Secured& on : Wanted(context, show)) {
    const auto add = [&](const std::string& grantee, std::string_view right, const std::string& column) {
      if ((!show.argument || asked.contains(grantee)) &&
          (Owns(warden, on) || warden.Names().contains(grantee)))
        rows.push_back({{grantee}, {std::string(right)}, {on.kind}, {on.name}, NullIfEmpty(column)});
    };
    const Terms& terms = warden.Rules().TermsOf(on.securable);
    if (!terms.owner.empty()) add(terms.owner, "OWNER", "");
    for (const governance::Grant& grant : terms.grants)
      add(grant.grantee, governance::RightName(grant.right), grant.column ? grant.column->name : "");
  }
  return Listing({Column("grantee", kString), Column("privilege", kString), Column("type", kString),
                  Column("name", kString), Column("column_name", kString)},
                 std::move(rows));
}

ListedRelation Policies(Context& context, const sql::Show& show) {
  const Warden& warden = context.gate.Own();
  std::vector<Row> rows;
  for (const Secured& on : Wanted(context, show)) {
    if (!on.subject || !warden.Sees(*on.subject)) continue;
    const auto add = [&](const std::string& type, const governance::Policy& policy) {
      std::vector<std::string> columns(policy.columns.size());
      std::ranges::transform(policy.columns, columns.begin(), &governance::ColumnKey::name);
      rows.push_back({{on.name}, {type}, {policy.function}, ListCell(columns)});
    };
    const Terms& terms = warden.TermsOf(*on.subject);
    if (terms.filter) add("row filter", *terms.filter);
    for (const governance::Policy& mask : terms.masks) add("mask", mask);
  }
  return Listing({Column("name", kString), Column("type", kString), Column("function_name", kString),
                  ListColumn("columns", kString)},
                 std::move(rows));
}

}  // namespace

ListedRelation ListAccess(Context& context, const sql::Show& show) {
  switch (show.kind) {
    case Kind::kTokens: return Tokens(context.gate.Own());
    case Kind::kFunctions: return Functions(context.gate.Own());
    case Kind::kGrants: return Grants(context, show);
    case Kind::kPolicies: return Policies(context, show);
    default: return Parties(context.gate.Own(), show.kind == Kind::kRoles);
  }
}

}  // namespace lochan::commands
