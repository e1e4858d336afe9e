// CREATE VIEW, ALTER VIEW and COMMENT ON VIEW.
#include <utility>

#include "sql/parse_access.h"
#include "sql/parse_discovery.h"
#include "sql/properties.h"
#include "sql/refusals.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

void ParseViewQuery(Cursor& cursor, CreateView& view) {
  view.source = cursor.Source();
  view.query = RespellQuery(cursor.TakeRest());
}

}  // namespace

CreateView ParseCreateView(Cursor& cursor, IfExists if_exists) {
  CreateView view;
  view.if_exists = AcceptIfNotExists(cursor, if_exists);
  view.name = cursor.ExpectName("a view's name");
  if (cursor.Peek().Is("(")) {
    cursor.ExpectEach([&view](Cursor& item) {
      view.column_names.push_back(item.ExpectIdentifier("a column's name"));
      view.column_comments.push_back(item.Accept("COMMENT") ? item.ExpectString("a comment") : "");
    });
  }
  while (!cursor.Accept("AS")) {
    RefuseAny(cursor, "CREATE VIEW ... ",
              {{"USING", "use CREATE VIEW ... AS SELECT * FROM 'file'"},
               {"WITH SCHEMA", "leave it out"},
               {"SECURITY", "leave it out"}});
    if (cursor.Accept("COMMENT")) {
      view.properties["comment"] = cursor.ExpectString("a comment");
    } else if (cursor.Accept("TBLPROPERTIES")) {
      ParseProperties(cursor, view.properties);
    } else {
      cursor.FailExpecting("AS");
    }
  }
  ParseViewQuery(cursor, view);
  return view;
}

Statement ParseAlterView(Cursor& cursor) {
  Name name = cursor.ExpectName("a view's name");
  if (auto change = AcceptOwnerChange(cursor, {.name = name})) return *std::move(change);
  if (auto change = AcceptTagChange(cursor, {.name = name})) return *std::move(change);
  if (cursor.Accept("RENAME TO"))
    return Rename{.only_view = true, .from = std::move(name), .to = cursor.ExpectName("a new name")};
  if (cursor.Accept("AS")) {
    CreateView view{.name = std::move(name), .if_exists = IfExists::kReplace, .must_exist = true};
    ParseViewQuery(cursor, view);
    return view;
  }
  AlterView alter{.view = std::move(name)};
  if (cursor.Accept("SET TBLPROPERTIES")) {
    ParseProperties(cursor, alter.set);
    return alter;
  }
  if (!cursor.Accept("UNSET TBLPROPERTIES"))
    cursor.FailExpecting("AS, RENAME TO, SET TBLPROPERTIES or UNSET TBLPROPERTIES");
  cursor.Accept("IF EXISTS");
  cursor.ExpectEach([&alter](Cursor& item) { alter.unset.push_back(ParsePropertyKey(item)); });
  return alter;
}

AlterView ParseViewComment(Cursor& cursor) {
  AlterView alter{.view = cursor.ExpectName("a view's name")};
  cursor.Expect("IS");
  alter.set["comment"] = cursor.Accept("NULL") ? "" : cursor.ExpectString("a comment");
  return alter;
}

}  // namespace lochan::sql
