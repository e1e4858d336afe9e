#include "sql/parse_access.h"

#include <array>
#include <utility>

#include "base/amounts.h"
#include "base/text.h"
#include "sql/columns.h"
#include "sql/refusals.h"
#include "sql/respell.h"
#include "sql/statements.h"
#include "sql/types.h"

namespace lochan::sql {
namespace {

using Kind = Securable::Kind;

constexpr std::int64_t kMaxTokenLifeMs = 3660 * kDayMs;

std::string ExpectPartyName(Cursor& cursor) {
  const std::string name =
      ToLower(cursor.Peek().IsString() ? cursor.Take().Value() : cursor.ExpectIdentifier("a user or role"));
  return name == "account users" ? "public" : name;  // As Databricks calls everyone.
}

std::optional<bool> AcceptPartyWord(Cursor& cursor) {
  if (cursor.AcceptAny({"ROLE", "GROUP"})) return true;
  return cursor.Accept("USER") ? std::optional(false) : std::nullopt;
}

Party ParseParty(Cursor& cursor) {
  const bool is_alone = cursor.Size() == 1 || cursor.Peek(1).Is(",");
  const std::optional<bool> is_role = is_alone ? std::nullopt : AcceptPartyWord(cursor);
  return {ExpectPartyName(cursor), is_role};
}

std::vector<Party> ParseParties(Cursor& cursor, bool revokes) {
  cursor.Expect(revokes ? "FROM" : "TO");
  std::vector<Party> parties = {ParseParty(cursor)};
  while (cursor.Accept(",")) parties.push_back(ParseParty(cursor));
  RefuseAny(cursor, "",
            {{"WITH GRANT OPTION", "only owners grant: make a role the owner"}, {"WITH ADMIN OPTION"}});
  return parties;
}

Securable ParseSecurable(Cursor& cursor) {
  const std::size_t offset = cursor.Offset();
  if (cursor.Accept("EXTERNAL LOCATION") || (cursor.Peek(1).IsString() && cursor.Accept("LOCATION")))
    return {Kind::kLocation, Name{{cursor.ExpectString("a location")}, offset}};
  if (cursor.Accept("CATALOG")) return {Kind::kCatalog, cursor.ExpectName("the catalog's name")};
  if (cursor.AcceptAny({"SCHEMA", "NAMESPACE", "DATABASE"}))
    return {Kind::kSchema, cursor.ExpectName("a schema's name")};
  RefuseAny(cursor, "granting on a ",
            {{"SHARE", "it takes only GRANT SELECT ON SHARE s TO RECIPIENT r"},
             {"FUNCTION", "every user may call a function"}});
  RefuseAny(cursor, "granting on ", {{"ALL TABLES", "grant ON SCHEMA, which holds for later tables too"}});
  cursor.AcceptAny({"TABLE", "VIEW"});
  return {Kind::kTable, cursor.ExpectName("a table's name")};
}

std::optional<NamedRight> AcceptRight(Cursor& cursor) {
  constexpr auto kSpellings = std::to_array<std::pair<std::string_view, const char*>>({
      {"SELECT", "SELECT"},
      {"MODIFY", "MODIFY"},
      {"CREATE TABLE", "CREATE"},
      {"CREATE SCHEMA", "CREATE"},
      {"CREATE", "CREATE"},
      {"READ FILES", "READ FILES"},
      {"WRITE FILES", "WRITE FILES"},
      {"ALL PRIVILEGES", "ALL"},
      {"ALL", "ALL"},
      {"USE CATALOG", "USAGE"},
      {"USE SCHEMA", "USAGE"},
      {"USAGE", "USAGE"},
  });
  constexpr std::string_view kUseModify = "MODIFY covers INSERT, UPDATE and DELETE";
  RefuseAny(cursor, "the privilege ",
            {{"INSERT", kUseModify}, {"UPDATE", kUseModify}, {"DELETE", kUseModify}});
  for (const auto& [spelling, name] : kSpellings) {
    if (!cursor.Accept(spelling)) continue;
    NamedRight right{name};
    if (right.name == "SELECT" && cursor.Peek().Is("(")) right.columns = ParseNames(cursor);
    return right;
  }
  return std::nullopt;
}

AccessStatement ParseRoles(Cursor& cursor, bool revokes) {
  GrantRoles grant{.revokes = revokes, .roles = {ExpectPartyName(cursor)}};
  while (cursor.Accept(",")) grant.roles.push_back(ExpectPartyName(cursor));
  if (cursor.Peek().Is("on")) {
    cursor.Fail(ErrorCode::kSyntax, "this is not a privilege",
                "grant SELECT, MODIFY, CREATE, READ FILES, WRITE FILES or ALL");
  }
  grant.members = ParseParties(cursor, revokes);
  return grant;
}

AccessStatement ParseGrantOrRevoke(Cursor& cursor, bool revokes) {
  std::optional<NamedRight> right = cursor.Accept("ROLE") ? std::nullopt : AcceptRight(cursor);
  if (!right) return ParseRoles(cursor, revokes);
  GrantRights grant{.revokes = revokes, .rights = {*right}};
  while (cursor.Accept(",")) {
    right = AcceptRight(cursor);
    if (!right) cursor.FailExpecting("SELECT, MODIFY, CREATE, READ FILES, WRITE FILES or ALL");
    grant.rights.push_back(*right);
  }
  cursor.Expect("ON");
  grant.on = ParseSecurable(cursor);
  grant.grantees = ParseParties(cursor, revokes);
  return grant;
}

CreateToken ParseCreateToken(Cursor& cursor) {
  cursor.Expect("FOR");
  CreateToken create{.user = ParseParty(cursor).name};
  if (!cursor.Accept("EXPIRES IN")) return create;
  const Cursor start = cursor;
  create.life_ms =
      ParseDurationMs(cursor.Peek().IsString() ? cursor.Take().Value() : cursor.TakeRest().Source());
  if (!create.life_ms || *create.life_ms <= 0 || *create.life_ms > kMaxTokenLifeMs)
    start.FailExpecting("a time of at most 3660 days, such as 30 DAYS");
  return create;
}

CreateFunction ParseCreateFunction(Cursor& cursor, IfExists if_exists) {
  CreateFunction create{.if_exists = AcceptIfNotExists(cursor, if_exists)};
  create.name = cursor.ExpectName("a function's name");
  if (!cursor.Accept("( )")) {
    cursor.ExpectEach([&](Cursor& item) {
      create.parameters.push_back(item.ExpectIdentifier("a parameter's name"));
      create.types.push_back(ParseType(item, TypePlace::kCast).Text());
      if (item.Accept("COMMENT")) item.ExpectString("a comment");
    });
  }
  std::string result_type;
  if (cursor.Accept("RETURNS")) {
    RefuseAny(cursor, "RETURNS ", {{"TABLE", "use CREATE VIEW"}});
    const Cursor start = cursor;
    ParseType(cursor, TypePlace::kCast);
    result_type = cursor.Since(start).Source();
  }
  while (cursor.AcceptAny({"LANGUAGE SQL", "DETERMINISTIC", "CONTAINS SQL", "READS SQL DATA"}) ||
         cursor.LooksAt("COMMENT")) {
    if (cursor.Accept("COMMENT")) cursor.ExpectString("a comment");
  }
  cursor.Expect("RETURN");
  const Cursor body = cursor.TakeRest();
  const bool is_bare_query = body.Peek().IsKeyword({"select", "with"});
  is_bare_query ? RespellQuery(body) : RespellExpression(body);
  create.body = is_bare_query ? "(" + body.Source() + ")" : body.Source();
  if (!result_type.empty()) create.body = "CAST((" + create.body + ") AS " + result_type + ")";
  return create;
}

std::optional<SetPolicy> AcceptMaskChange(Cursor& cursor, const Name& table) {
  Cursor ahead = cursor;
  if (!ahead.AcceptAny({"ALTER COLUMN", "ALTER"}) || !ahead.Peek().IsName()) return std::nullopt;
  SetPolicy set{.table = table, .is_mask = true};
  set.columns.push_back(ahead.ExpectName("a column's name"));
  if (ahead.Accept("SET MASK")) {
    set.function = ahead.ExpectName("a function's name");
    if (ahead.Accept("USING COLUMNS")) std::ranges::move(ParseNames(ahead), std::back_inserter(set.columns));
  } else if (!ahead.Accept("DROP MASK")) {
    return std::nullopt;
  }
  cursor = ahead;
  return set;
}

}  // namespace

Statement ParseGrant(Cursor& cursor) { return ParseGrantOrRevoke(cursor, false); }

Statement ParseRevoke(Cursor& cursor) {
  return cursor.LooksAt("TOKEN") ? AcceptDropAccess(cursor).value() : ParseGrantOrRevoke(cursor, true);
}

std::optional<AccessStatement> AcceptCreateAccess(Cursor& cursor, IfExists if_exists) {
  if (cursor.Accept("FUNCTION")) return ParseCreateFunction(cursor, if_exists);
  if (if_exists == IfExists::kReplace) return std::nullopt;
  if (cursor.Accept("TOKEN")) return ParseCreateToken(cursor);
  const std::optional<bool> is_role = AcceptPartyWord(cursor);
  if (!is_role) return std::nullopt;
  const bool if_not_exists = cursor.Accept("IF NOT EXISTS");
  return CreateParty{Party{ExpectPartyName(cursor), is_role}, if_not_exists};
}

std::optional<AccessStatement> AcceptDropAccess(Cursor& cursor) {
  if (cursor.Accept("TOKEN")) return DropToken{cursor.ExpectString("a token's name, from SHOW TOKENS")};
  const bool is_function = cursor.Accept("FUNCTION");
  const std::optional<bool> is_role = is_function ? std::nullopt : AcceptPartyWord(cursor);
  if (!is_function && !is_role) return std::nullopt;
  const bool if_exists = cursor.Accept("IF EXISTS");
  if (is_function) return DropFunction{cursor.ExpectName("a function's name"), if_exists};
  return DropParty{Party{ExpectPartyName(cursor), is_role}, if_exists};
}

std::optional<Show> AcceptShowAccess(Cursor& cursor) {
  if (cursor.Accept("USERS")) return Show{.kind = Show::Kind::kUsers};
  if (cursor.AcceptAny({"ROLES", "GROUPS"})) return Show{.kind = Show::Kind::kRoles};
  if (cursor.Accept("TOKENS")) return Show{.kind = Show::Kind::kTokens};
  if (cursor.Accept("USER FUNCTIONS")) return Show{.kind = Show::Kind::kFunctions};
  const bool lists_policies = cursor.Accept("POLICIES");
  if (!lists_policies && !cursor.AcceptAny({"GRANTS", "GRANT"})) return std::nullopt;
  Show show{.kind = lists_policies ? Show::Kind::kPolicies : Show::Kind::kGrants};
  if (!lists_policies && cursor.Peek(1).Is("on")) show.argument = ExpectPartyName(cursor);
  if (cursor.Accept("ON")) show.on = ParseSecurable(cursor);
  if (!lists_policies && cursor.AcceptAny({"TO", "FOR"})) show.argument = ParseParty(cursor).name;
  return show;
}

std::optional<AccessStatement> AcceptOwnerChange(Cursor& cursor, const Securable& of) {
  if (!cursor.AcceptAny({"OWNER TO", "SET OWNER TO", "SET OWNER", "SET AUTHORIZATION"})) return std::nullopt;
  return SetOwner{of, ParseParty(cursor)};
}

std::optional<SetPolicy> AcceptPolicyChange(Cursor& cursor, const Name& table) {
  SetPolicy set{.table = table};
  if (cursor.Accept("DROP ROW FILTER")) return set;
  if (!cursor.Accept("SET ROW FILTER")) return AcceptMaskChange(cursor, table);
  set.function = cursor.ExpectName("a function's name");
  cursor.Expect("ON");
  if (!cursor.Accept("( )")) set.columns = ParseNames(cursor);
  return set;
}

}  // namespace lochan::sql
