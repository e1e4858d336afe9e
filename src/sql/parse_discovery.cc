#include "sql/parse_discovery.h"

#include <memory>
#include <utility>

#include "sql/discovery_statement.h"
#include "sql/parse_access.h"
#include "sql/properties.h"

namespace lochan::sql {
namespace {

using Kind = Securable::Kind;

Statement Box(std::variant<ChangeTags, AlterSchema> kind) {
  return std::make_shared<const DiscoveryStatement>(std::move(kind));
}

// What follows ON. A table may be named like any of the words.
ChangeTags ParseTagged(Cursor& cursor) {
  const auto accept = [&](Words words) { return cursor.Peek(1).IsName() && cursor.AcceptAny(words); };
  if (accept({"SCHEMA", "NAMESPACE", "DATABASE"}))
    return {.on = Securable{Kind::kSchema, cursor.ExpectName("a schema's name")}};
  if (accept({"CATALOG"})) cursor.Refuse("a tag on a catalog", "tag its schemas");
  if (!accept({"COLUMN"})) {
    accept({"TABLE", "VIEW"});
    return {.on = Securable{Kind::kTable, cursor.ExpectName("a table's name")}};
  }
  const Cursor start = cursor;
  Name table = cursor.ExpectName("a table's name");
  if (table.parts.size() < 2) start.FailExpecting("a table's name, a dot and a column's name");
  const Name column{{table.parts.back()}, table.offset};
  table.parts.pop_back();
  return {.on = Securable{Kind::kTable, std::move(table)}, .column = column};
}

// A tag needs no value.
void ParseTag(Cursor& cursor, Properties& tags) {
  const Cursor start = cursor;
  const std::string name = ParsePropertyKey(cursor);
  if (!tags.emplace(name, cursor.Accept("=") ? ParsePropertyValue(cursor) : "").second)
    start.Fail(ErrorCode::kSyntax, "this tag is given twice");
}

std::vector<std::string> ParseKeys(Cursor& cursor) {
  std::vector<std::string> keys;
  cursor.Accept("IF EXISTS");
  cursor.ExpectEach([&](Cursor& item) { keys.push_back(ParsePropertyKey(item)); });
  return keys;
}

}  // namespace

bool LooksAtSearch(const Cursor& cursor) { return cursor.Peek().Is("search") && cursor.Peek(1).IsString(); }

Show ParseSearch(Cursor& cursor) {
  cursor.Expect("SEARCH");
  Show search{.kind = Show::Kind::kSearch, .argument = cursor.ExpectString("the words to search for")};
  if (cursor.Accept("LIMIT")) search.limit = cursor.ExpectInteger("a number of rows");
  return search;
}

Show ParseShowTags(Cursor& cursor) {
  if (!cursor.AcceptAny({"ON", "FOR", "IN", "OF"})) {
    cursor.Fail(ErrorCode::kSyntax, "SHOW TAGS needs ON and a schema, table, view or column",
                "system.tags has those of the whole lake");
  }
  const ChangeTags tagged = ParseTagged(cursor);
  Show show{.kind = Show::Kind::kTags, .on = tagged.on};
  if (tagged.column) show.name = *tagged.column;
  return show;
}

Statement ParseAlterSchema(Cursor& cursor) {
  AlterSchema alter{.space = cursor.ExpectName("a schema's name")};
  const Securable schema{Kind::kSchema, alter.space};
  if (auto change = AcceptOwnerChange(cursor, schema)) return *std::move(change);
  if (auto change = AcceptTagChange(cursor, schema)) return *std::move(change);
  if (cursor.AcceptAny({"SET DBPROPERTIES", "SET PROPERTIES"})) {
    ParseProperties(cursor, alter.set);
  } else if (cursor.AcceptAny({"UNSET DBPROPERTIES", "UNSET PROPERTIES"})) {
    alter.unset = ParseKeys(cursor);
  } else if (cursor.Accept("SET LOCATION")) {
    alter.set["location"] = cursor.ExpectString("a location");
  } else if (cursor.LooksAt("RENAME")) {
    cursor.Refuse("renaming a schema", "make another, and move each table with ALTER TABLE ... RENAME TO");
  } else {
    cursor.FailExpecting("OWNER TO, SET LOCATION, or SET or UNSET with TAGS or PROPERTIES");
  }
  return Box(std::move(alter));
}

Statement ParseSchemaComment(Cursor& cursor) {
  AlterSchema alter{.space = cursor.ExpectName("a schema's name")};
  cursor.Expect("IS");
  if (cursor.Accept("NULL")) {
    alter.unset = {"comment"};
  } else {
    alter.set["comment"] = cursor.ExpectString("a comment");
  }
  return Box(std::move(alter));
}

std::optional<Statement> AcceptTagChange(Cursor& cursor, const Securable& on) {
  Cursor ahead = cursor;
  ChangeTags change{.on = on};
  if (on.kind == Kind::kTable && ahead.AcceptAny({"ALTER COLUMN", "ALTER", "CHANGE COLUMN"})) {
    if (!ahead.Peek().IsName()) return std::nullopt;
    change.column = ahead.ExpectName("a column's name");
  }
  if (ahead.Accept("SET TAGS")) {
    ahead.ExpectEach([&](Cursor& item) { ParseTag(item, change.set); });
  } else if (ahead.Accept("UNSET TAGS")) {
    change.unset = ParseKeys(ahead);
  } else {
    return std::nullopt;
  }
  cursor = ahead;
  return Box(std::move(change));
}

std::optional<Statement> AcceptLoneTagChange(Cursor& cursor) {
  const bool unsets = cursor.Accept("UNSET TAG ON");
  if (!unsets && !cursor.Accept("SET TAG ON")) return std::nullopt;
  ChangeTags change = ParseTagged(cursor);
  if (unsets) {
    change.unset = {ParsePropertyKey(cursor)};
  } else {
    ParseTag(cursor, change.set);
  }
  return Box(std::move(change));
}

}  // namespace lochan::sql
