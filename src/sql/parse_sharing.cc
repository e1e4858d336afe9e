#include "sql/parse_sharing.h"

#include <memory>
#include <utility>

#include "base/amounts.h"
#include "base/text.h"
#include "sql/parse_access.h"
#include "sql/refusals.h"
#include "sql/sharing_statement.h"

namespace lochan::sql {
namespace {

using Parsed = decltype(SharingStatement::kind);

constexpr std::int64_t kMaxLifeMs = 3660 * kDayMs;

std::string ExpectShare(Cursor& cursor) { return ToLower(cursor.ExpectIdentifier("a share's name")); }
std::string ExpectRecipient(Cursor& cursor) { return ToLower(cursor.ExpectIdentifier("a recipient's name")); }

// 30 DAYS, or the same as a string.
std::int64_t ExpectLifeMs(Cursor& cursor, std::int64_t least_ms) {
  const Cursor start = cursor;
  std::string text = cursor.AtEnd() ? "" : cursor.Take().Value();
  if (!start.Peek().IsString() && !cursor.AtEnd()) text += ' ' + cursor.Take().Value();
  const std::optional<std::int64_t> life_ms = ParseDurationMs(text);
  if (!life_ms || *life_ms < least_ms || *life_ms > kMaxLifeMs)
    start.FailExpecting("a time of at most 3660 days, such as 30 DAYS");
  return *life_ms;
}

bool AcceptTokenTerm(Cursor& cursor, TokenTerms& terms) {
  if (cursor.Accept("PROFILE")) {
    terms.profile = cursor.ExpectString("a file's path");
  } else if (cursor.Accept("ENDPOINT")) {
    terms.endpoint = cursor.ExpectString("the server's address");
  } else if (cursor.Accept("EXPIRES IN")) {
    terms.life_ms = ExpectLifeMs(cursor, 1);
  } else {
    return false;
  }
  return true;
}

CreateShare ParseCreateShare(Cursor& cursor) {
  CreateShare create{.if_not_exists = cursor.Accept("IF NOT EXISTS")};
  create.name = ExpectShare(cursor);
  if (cursor.Accept("COMMENT")) create.comment = cursor.ExpectString("a comment");
  return create;
}

CreateRecipient ParseCreateRecipient(Cursor& cursor) {
  CreateRecipient create{.if_not_exists = cursor.Accept("IF NOT EXISTS")};
  create.name = ExpectRecipient(cursor);
  while (!cursor.AtEnd()) {
    RefuseAny(cursor, "a recipient with ",
              {{"USING ID", "leave it out: every recipient gets a token"}, {"PROPERTIES"}});
    if (cursor.Accept("COMMENT")) {
      create.comment = cursor.ExpectString("a comment");
    } else if (!AcceptTokenTerm(cursor, create.terms)) {
      cursor.FailExpecting("PROFILE, ENDPOINT, EXPIRES IN or COMMENT");
    }
  }
  return create;
}

RotateToken ParseRotation(Cursor& cursor, std::string recipient) {
  RotateToken rotate{std::move(recipient)};
  while (!cursor.AtEnd()) {
    if (cursor.Accept("OLD TOKEN EXPIRES IN")) {
      rotate.terms.old_life_ms = ExpectLifeMs(cursor, 0);
    } else if (!AcceptTokenTerm(cursor, rotate.terms)) {
      cursor.FailExpecting("PROFILE, ENDPOINT, EXPIRES IN or OLD TOKEN EXPIRES IN");
    }
  }
  return rotate;
}

ShareTable WithClauses(Cursor& cursor, ShareTable add) {
  while (!cursor.AtEnd()) {
    RefuseAny(cursor, "sharing by ", {{"PARTITION", "share a table that has just those rows"}});
    if (cursor.Accept("COMMENT")) {
      add.comment = cursor.ExpectString("a comment");
    } else if (cursor.Accept("AS")) {
      add.alias = cursor.ExpectName("a schema and a table's name");
    } else if (cursor.AcceptAny({"WITH HISTORY", "WITH CHANGE DATA FEED"})) {
      add.with_history = true;
    } else if (cursor.Accept("WITHOUT HISTORY")) {
      add.with_history = false;
    } else {
      cursor.FailExpecting("AS, COMMENT, WITH HISTORY or WITHOUT HISTORY");
    }
  }
  return add;
}

Name ExpectSharedTable(Cursor& cursor) {
  if (cursor.Size() > 1 && !cursor.Peek(1).IsAny({".", "as", "with", "without", "comment"})) {
    constexpr std::string_view kCopy = "share a table that holds its rows";
    RefuseAny(cursor, "sharing a ",
              {{"SCHEMA", "add each of its tables"},
               {"VIEW", kCopy},
               {"MATERIALIZED VIEW", "write ADD TABLE"},
               {"VOLUME"},
               {"MODEL"}});
    cursor.Accept("TABLE");
  }
  return cursor.ExpectName("a table's name");
}

std::optional<AlterSharing> AcceptCommonChange(Cursor& cursor, const ShareOrRecipient& of) {
  if (cursor.Accept("RENAME TO"))
    return AlterSharing{.of = of, .new_name = ToLower(cursor.ExpectIdentifier("a new name"))};
  const std::optional<AccessStatement> change = AcceptOwnerChange(cursor, {});
  if (!change) return std::nullopt;
  return AlterSharing{.of = of, .owner = std::get<SetOwner>(*change).owner};
}

Parsed ParseAlterShare(Cursor& cursor) {
  const std::string share = ExpectShare(cursor);
  if (auto change = AcceptCommonChange(cursor, {share, true})) return *change;
  if (cursor.Accept("REMOVE")) return UnshareTable{share, ExpectSharedTable(cursor)};
  const bool must_exist = cursor.Accept("ALTER");
  if (!must_exist && !cursor.Accept("ADD"))
    cursor.FailExpecting("ADD TABLE, ALTER TABLE, REMOVE TABLE, RENAME TO or OWNER TO");
  return WithClauses(cursor, {.share = share, .table = ExpectSharedTable(cursor), .must_exist = must_exist});
}

Parsed ParseAlterRecipient(Cursor& cursor) {
  const ShareOrRecipient of{ExpectRecipient(cursor), false};
  if (cursor.Accept("ROTATE TOKEN")) return ParseRotation(cursor, of.name);
  if (cursor.Accept("SET ENDPOINT"))
    return AlterSharing{.of = of, .endpoint = cursor.ExpectString("the server's address")};
  if (auto change = AcceptCommonChange(cursor, of)) return *change;
  cursor.FailExpecting("ROTATE TOKEN, SET ENDPOINT, RENAME TO or OWNER TO");
}

ShareOrRecipient ExpectEither(Cursor& cursor, bool is_share) {
  return {is_share ? ExpectShare(cursor) : ExpectRecipient(cursor), is_share};
}

std::optional<Parsed> AcceptGrant(Cursor& cursor) {
  Cursor ahead = cursor;
  const bool revokes = ahead.Accept("REVOKE SELECT ON");
  if (!revokes && !ahead.Accept("GRANT SELECT ON")) return std::nullopt;
  const std::string_view joint = revokes ? "FROM" : "TO";
  if (ahead.Peek(2).Is(joint) && ahead.Accept("SHARE")) {
    cursor = ahead;
    const std::string share = ExpectShare(cursor);
    cursor.Expect(joint);
    cursor.Expect("RECIPIENT");
    return GrantShare{share, ExpectRecipient(cursor), revokes};
  }
  Cursor on = ahead.TakeUntil([&](const Cursor& next) { return next.Peek().Is(joint); });
  if (!ahead.Accept(joint) || !ahead.Peek(1).IsName() || !ahead.Accept("SHARE")) return std::nullopt;
  cursor = ahead;
  const Name table = ExpectSharedTable(on);
  on.ExpectEnd();
  if (revokes) return UnshareTable{.share = ExpectShare(cursor), .table = table, .prefers_lake = true};
  return WithClauses(cursor, {.share = ExpectShare(cursor), .table = table});
}

std::optional<Parsed> AcceptAnyKind(Cursor& cursor) {
  if (cursor.Accept("CREATE SHARE")) return ParseCreateShare(cursor);
  if (cursor.Accept("CREATE RECIPIENT")) return ParseCreateRecipient(cursor);
  if (cursor.Accept("ALTER SHARE")) return ParseAlterShare(cursor);
  if (cursor.Accept("ALTER RECIPIENT")) return ParseAlterRecipient(cursor);
  if (const bool is_share = cursor.Accept("DROP SHARE"); is_share || cursor.Accept("DROP RECIPIENT")) {
    const bool if_exists = cursor.Accept("IF EXISTS");
    return DropSharing{ExpectEither(cursor, is_share), if_exists};
  }
  const bool is_share = cursor.Accept("COMMENT ON SHARE");
  if (!is_share && !cursor.Accept("COMMENT ON RECIPIENT")) return AcceptGrant(cursor);
  const ShareOrRecipient of = ExpectEither(cursor, is_share);
  cursor.Expect("IS");
  return AlterSharing{.of = of, .comment = cursor.Accept("NULL") ? "" : cursor.ExpectString("a comment")};
}

Show Matching(Cursor& cursor, Show::Kind kind) {
  Show show{.kind = kind};
  if (cursor.Accept("LIKE") || !cursor.AtEnd()) show.argument = cursor.ExpectString("a pattern");
  return show;
}

Show About(Cursor& cursor, Show::Kind kind) {
  const std::size_t offset = cursor.Offset();
  return {.kind = kind, .name = Name{{ToLower(cursor.ExpectIdentifier("a name"))}, offset}};
}

}  // namespace

std::optional<Statement> AcceptSharing(Cursor& cursor) {
  std::optional<Parsed> parsed = AcceptAnyKind(cursor);
  if (!parsed) return std::nullopt;
  return std::make_shared<const SharingStatement>(*std::move(parsed));
}

std::optional<Show> AcceptShowSharing(Cursor& cursor) {
  using enum Show::Kind;
  if (cursor.Accept("SHOW SHARES")) return Matching(cursor, kShares);
  if (cursor.Accept("SHOW RECIPIENTS")) return Matching(cursor, kRecipients);
  if (cursor.Accept("SHOW ALL IN SHARE")) return About(cursor, kShare);
  // A table or a user may have either word for a name.
  if (cursor.Size() == 3) {
    if (cursor.AcceptAny({"DESCRIBE SHARE", "DESC SHARE"})) return About(cursor, kShares);
    if (cursor.AcceptAny({"DESCRIBE RECIPIENT", "DESC RECIPIENT"})) return About(cursor, kRecipients);
  }
  if (cursor.Size() != 5) return std::nullopt;
  if (cursor.AcceptAny({"SHOW GRANTS ON SHARE", "SHOW GRANT ON SHARE"})) return About(cursor, kShareGrants);
  if (!cursor.AcceptAny({"SHOW GRANTS TO RECIPIENT", "SHOW GRANT TO RECIPIENT"})) return std::nullopt;
  return Show{.kind = kShareGrants, .argument = ExpectRecipient(cursor)};
}

}  // namespace lochan::sql
