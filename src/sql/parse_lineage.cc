#include "base/text.h"
#include "sql/lineage_statement.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

// A console makes a link of it.
std::string ExpectUrl(Cursor& cursor) {
  const Cursor start = cursor;
  std::string url = cursor.ExpectString("a URL");
  if (!ToLower(url).starts_with("https://") && !ToLower(url).starts_with("http://"))
    start.FailExpecting("a URL that starts with https:// or http://");
  return url;
}

}  // namespace

Statement ParseCreateExposure(Cursor& cursor, IfExists if_exists) {
  CreateExposure create{.if_exists = AcceptIfNotExists(cursor, if_exists)};
  create.name = cursor.ExpectIdentifier("an exposure's name");
  while (!cursor.AtEnd() || create.sources.empty()) {
    if (cursor.Accept("URL")) {
      create.notes["url"] = ExpectUrl(cursor);
    } else if (cursor.Accept("COMMENT")) {
      create.notes["comment"] = cursor.ExpectString("a comment");
    } else if (cursor.Accept("TYPE")) {
      create.notes["type"] =
          ToLower(cursor.Peek().IsString() ? cursor.Take().Value()
                                           : cursor.ExpectIdentifier("a type, such as MODEL"));
    } else if (cursor.Accept("DEPENDS ON")) {
      cursor.ExpectEach([&](Cursor& item) { create.sources.push_back(item.ExpectName("a table's name")); });
    } else {
      cursor.FailExpecting("DEPENDS ON, URL, TYPE or COMMENT");
    }
  }
  return std::make_shared<const LineageStatement>(std::move(create));
}

Statement ParseDropExposure(Cursor& cursor) {
  const bool if_exists = cursor.Accept("IF EXISTS");
  return std::make_shared<const LineageStatement>(
      DropExposure{cursor.ExpectIdentifier("an exposure's name"), if_exists});
}

Show ParseShowLineage(Cursor& cursor) {
  Show show{.kind = Show::Kind::kLineage};
  if (cursor.Accept("UPSTREAM")) {
    show.kind = Show::Kind::kUpstream;
  } else if (cursor.Accept("DOWNSTREAM")) {
    show.kind = Show::Kind::kDownstream;
  }
  if (!cursor.AcceptAny({"OF", "FOR", "ON"})) cursor.FailExpecting("UPSTREAM, DOWNSTREAM or OF");
  show.name.offset = cursor.Offset();
  if (cursor.Peek().IsString() && !cursor.Peek().IsName()) {
    show.argument = cursor.ExpectString("a path");
  } else {
    if (cursor.Peek(1).IsName()) cursor.AcceptAny({"TABLE", "VIEW", "COLUMN", "EXPOSURE"});
    show.name = cursor.ExpectName("a table's name, or a column's");
  }
  return show;
}

}  // namespace lochan::sql
