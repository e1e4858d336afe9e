// SHOW and DESCRIBE.
#include <charconv>
#include <utility>

#include "sql/contract_statement.h"
#include "sql/lineage_statement.h"
#include "sql/parse_access.h"
#include "sql/parse_discovery.h"
#include "sql/parse_sharing.h"
#include "sql/properties.h"
#include "sql/refusals.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

Show ParseListing(Cursor& cursor, Show::Kind kind) {
  Show show{.kind = kind, .name = {.offset = cursor.Offset()}};
  if (cursor.AcceptAny({"IN", "FROM"})) show.name = cursor.ExpectName("a schema's name");
  if (cursor.Accept("LIKE") || !cursor.AtEnd()) show.argument = cursor.ExpectString("a pattern");
  return show;
}

Show ParseAbout(Cursor& cursor, Show::Kind kind) {
  return {.kind = kind, .name = cursor.ExpectName("a table's name")};
}

Show ParseShowColumns(Cursor& cursor) {
  Show show = ParseAbout(cursor, Show::Kind::kColumns);
  if (cursor.AcceptAny({"IN", "FROM"})) {
    const Name space = cursor.ExpectName("a schema's name");
    show.name.parts.insert(show.name.parts.begin(), space.parts.begin(), space.parts.end());
  }
  return show;
}

Show ParseShowProperties(Cursor& cursor) {
  Show show = ParseAbout(cursor, Show::Kind::kProperties);
  if (cursor.Peek().Is("(")) {
    Cursor key = cursor.TakeGroup();
    show.argument = ParsePropertyKey(key);
    key.ExpectEnd();
  }
  return show;
}

Statement ParseAfterShow(Cursor& cursor) {
  if (cursor.Accept("CATALOGS")) return Show{.kind = Show::Kind::kCatalogs};
  if (cursor.AcceptAny({"CURRENT NAMESPACE", "CURRENT SCHEMA", "CURRENT DATABASE"}))
    return Query{"SELECT current_catalog() AS catalog, list_last(current_schemas(false)) AS name"};
  if (cursor.AcceptAny({"SCHEMAS", "DATABASES", "NAMESPACES"}))
    return ParseListing(cursor, Show::Kind::kSchemas);
  if (cursor.Accept("CREDENTIALS")) return Show{.kind = Show::Kind::kCredentials};
  if (cursor.Accept("LINEAGE")) return ParseShowLineage(cursor);
  if (cursor.Accept("EXPOSURES")) return Show{.kind = Show::Kind::kExposures};
  if (auto show = AcceptShowAccess(cursor)) return *std::move(show);
  if (cursor.Accept("TAGS")) return ParseShowTags(cursor);
  if (cursor.Accept("TABLES")) return ParseListing(cursor, Show::Kind::kTables);
  if (cursor.Accept("VIEWS")) return ParseListing(cursor, Show::Kind::kViews);
  if (cursor.AcceptAny({"CREATE TABLE", "CREATE VIEW"})) return ParseAbout(cursor, Show::Kind::kCreateTable);
  if (cursor.AcceptAny({"COLUMNS IN", "COLUMNS FROM"})) return ParseShowColumns(cursor);
  if (cursor.Accept("CONTRACT")) return ParseShowContract(cursor);
  if (cursor.Accept("TBLPROPERTIES")) return ParseShowProperties(cursor);
  if (cursor.Accept("PARTITIONS")) {
    Show show = ParseAbout(cursor, Show::Kind::kPartitions);
    RefuseAny(cursor, "SHOW PARTITIONS ... ",
              {{"PARTITION", "filter it: SELECT * FROM (SHOW PARTITIONS t) WHERE ..."}});
    return show;
  }
  RefuseAny(cursor, "SHOW ",
            {{"ALL TABLES", "use SHOW SCHEMAS, then SHOW TABLES IN each"},
             {"TABLE EXTENDED", "use DESCRIBE EXTENDED"},
             {"FUNCTIONS", "use SHOW USER FUNCTIONS, or SELECT * FROM duckdb_functions()"},
             {"STATS", "use SUMMARIZE"},
             {"BRANCHES", "use SELECT * FROM t.refs"}});
  cursor.FailExpecting("SCHEMAS, TABLES, VIEWS, COLUMNS, CREATE TABLE, TBLPROPERTIES or PARTITIONS");
}

// A table may be named like any of these words, so each counts only if a name follows it.
bool AcceptBeforeName(Cursor& cursor, Words words) {
  return cursor.Peek(1).IsName() && cursor.AcceptAny(words);
}

Statement ParseAfterDescribe(Cursor& cursor) {
  if (cursor.Size() > 1) cursor.Accept("QUERY");
  if (!AcceptBeforeName(cursor, {"TABLE"}) && (cursor.LooksAtQuery() || cursor.Peek().Is("("))) {
    return Query{"SELECT column_name AS name, column_type AS type FROM (DESCRIBE " +
                 RespellQuery(cursor.TakeRest()) + ")"};
  }
  if (cursor.Peek().IsString()) {
    return Query{"SELECT column_name AS name, column_type AS type FROM (DESCRIBE FROM " +
                 RespellTables(cursor.TakeRest()) + ")"};
  }
  if (cursor.Peek(1).IsString() && cursor.Peek(1).Value().ends_with(".parquet") && cursor.Accept("DETAIL")) {
    const std::size_t offset = cursor.Offset();
    return Show{.kind = Show::Kind::kDetail, .name = Name{{"parquet", cursor.Take().Value()}, offset}};
  }
  if (AcceptBeforeName(cursor, {"SCHEMA", "DATABASE", "NAMESPACE"})) {
    AcceptBeforeName(cursor, {"EXTENDED"});
    return Show{.kind = Show::Kind::kSchema, .name = cursor.ExpectName("a schema's name")};
  }
  if (cursor.Peek(1).IsName()) RefuseAny(cursor, "DESCRIBE ", {{"FUNCTION"}});
  Show::Kind kind = Show::Kind::kColumns;
  if (AcceptBeforeName(cursor, {"EXTENDED", "FORMATTED"})) {
    kind = Show::Kind::kExtended;
  } else if (AcceptBeforeName(cursor, {"DETAIL"})) {
    kind = Show::Kind::kDetail;
  } else if (AcceptBeforeName(cursor, {"HISTORY"})) {
    kind = Show::Kind::kHistory;
  }
  return ParseAbout(cursor, kind);
}

SqlText ShowAsQuery(const Cursor& statement) {
  return SqlText::From(statement.Offset(),
                       "SELECT * FROM lochan_show(" + QuoteString(statement.Source()) + ")");
}

}  // namespace

bool LooksAtShow(const Cursor& cursor) {
  return cursor.Peek().IsKeyword({"show", "describe", "desc"}) || LooksAtSearch(cursor);
}

Statement ParseShow(Cursor& cursor) {
  if (LooksAtSearch(cursor)) return ParseSearch(cursor);
  if (auto sharing = AcceptShowSharing(cursor)) return *std::move(sharing);
  const Cursor start = cursor;
  if (cursor.Take().Is("show") && !cursor.LooksAt("SELECT")) return ParseAfterShow(cursor);
  Statement statement = ParseAfterDescribe(cursor);
  if (!cursor.Peek().Is("limit")) return statement;
  // Each version of a history may take a file to read.
  auto* show = std::get_if<Show>(&statement);
  const std::string_view count = cursor.Peek(1).text;
  if (show != nullptr && show->kind == Show::Kind::kHistory && cursor.Peek(2).kind == TokenKind::kEnd &&
      std::from_chars(count.begin(), count.end(), show->limit) == std::from_chars_result{count.end(), {}}) {
    cursor.TakeRest();
    return statement;
  }
  const SqlText query = ShowAsQuery(cursor.Since(start));
  return Query{query + " " + RespellExpression(cursor.TakeRest())};
}

SqlText RespellShow(Cursor statement) {
  const Cursor start = statement;
  Statement parsed = ParseShow(statement);
  statement.ExpectEnd();
  if (auto* query = std::get_if<Query>(&parsed)) return std::move(query->text);
  return ShowAsQuery(start);
}

}  // namespace lochan::sql
